import pytest
import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import nn

from genel.model.precision import Precision, has_amx
from genel.training.frozen import AdaptedLinear, OutputLayer

pytestmark = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs an x86 processor")


@pytest.fixture(params=[Precision(torch.float32, 63), Precision(torch.bfloat16, amx=True)], ids=str)
def precision(request):
    if request.param.amx and not has_amx():
        pytest.skip("needs AMX")
    return request.param


def assert_alike(fast, slow, loss, parameters=()):
    """In the loss, and in its gradients for the input and the parameters."""
    states = torch.randn(2, 20, 64, requires_grad=True)
    losses = [loss(layer, states) for layer in (fast, slow)]
    assert losses[0].item() == pytest.approx(losses[1].item(), rel=0.02)
    for found, expected in zip(*(torch.autograd.grad(each, [states, *parameters]) for each in losses)):
        assert (found - expected).norm() < 0.1 * expected.norm()


def test_an_adapted_layer_equals_pefts(precision):
    torch.manual_seed(0)
    config = LoraConfig(r=4, lora_alpha=4, target_modules=["0"], init_lora_weights=False)
    (layer,) = inject_adapter_in_model(config, nn.Sequential(nn.Linear(64, 48)))
    adapters = [parameter for parameter in layer.parameters() if parameter.requires_grad]
    assert_alike(AdaptedLinear(layer, precision), layer, lambda layer, states: layer(states).square().sum(), adapters)


def test_the_output_layer_equals_a_plain_one_under_a_softmax(precision):
    torch.manual_seed(0)
    layer, gold = nn.Linear(64, 2000), torch.randint(2000, (40,))
    layer.weight.data += 0.3  # embeddings share a direction

    def loss(layer, states):
        return nn.functional.cross_entropy(layer(states.flatten(0, 1)), gold)

    assert_alike(OutputLayer(layer, precision), layer, loss)
