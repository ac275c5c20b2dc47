from dataclasses import replace

import numpy as np
import pytest
import torch
import world
from hypothesis import given
from hypothesis import strategies as st
from peft import LoraConfig, inject_adapter_in_model
from transformers import AutoModel, BartForConditionalGeneration, RobertaConfig, RobertaForMaskedLM

from genel import GenelError
from genel.model import bart as bart_module
from genel.model.backbone import LINEAR_LAYERS, assemble, convert, load_backbone, load_encoder, merge
from genel.model.cpu.amx import AmxLinear
from genel.model.pooling import starts_of_rows
from genel.model.precision import choose_precision, has_amx
from genel.model.windows import Window, cut_windows


@pytest.fixture
def batch(vocabulary):
    documents = [*world.CORPUS, world.document(" ".join(world.SENTENCES))]
    windows = [window for document in documents for window in cut_windows(document, vocabulary, 128)]
    titles = vocabulary.encode_names(mention.title for document in documents for mention in document.mentions)
    return windows, [[*title, vocabulary.eos] for title in titles]


@pytest.mark.parametrize("config", [{}, {"scale_embedding": True, "activation_function": "relu"}])
def test_the_forward_pass_equals_transformers(tmp_path, batch, config):
    backbone = world.write_backbone(tmp_path, **config)
    theirs = BartForConditionalGeneration.from_pretrained(backbone).eval()
    for parameter in (*theirs.parameters(), theirs.final_logits_bias):  # so that no bias is zero and no norm is plain
        parameter.data += 0.05 * torch.randn_like(parameter)
    theirs.save_pretrained(backbone)
    windows, names = batch
    expected = []
    for (window, query), name in zip(((w, query) for w in windows for query in w.queries), names):
        written = torch.tensor([query.prompt + name[:-1]])
        logits = theirs(input_ids=torch.tensor(window.tokens)[None], decoder_input_ids=written).logits[0]
        expected.append(logits[-len(name) :].log_softmax(1)[range(len(name)), name].sum())
    torch.testing.assert_close(load_backbone(backbone)(windows, names), torch.stack(expected), atol=1e-3, rtol=1e-5)


@pytest.mark.parametrize("groups", [lambda lengths, _: [len(lengths)], lambda lengths, _: [1] * len(lengths)])
def test_padding_as_on_a_gpu_changes_nothing(bart, batch, monkeypatch, groups):
    expected = bart(*batch)
    monkeypatch.setattr(bart_module, "group_sequences", groups)
    torch.testing.assert_close(bart(*batch), expected, atol=1e-3, rtol=1e-5)


def test_encoding_in_blocks_changes_nothing(bart, batch, monkeypatch):
    expected = bart(*batch)
    monkeypatch.setattr(bart_module, "_CPU_BLOCK", 7)
    torch.testing.assert_close(bart(*batch), expected, atol=1e-3, rtol=1e-5)


@given(st.lists(st.sampled_from([0] * 12 + [1, 2]), max_size=300))
def test_condensing_keeps_mentions_and_their_neighbours_alone(marks):
    marks = np.array([0, *marks, 0])
    starts = starts_of_rows(Window(marks, marks, []))
    sizes = np.bincount(starts.cumsum() - 1)[starts.cumsum() - 1]
    near = [place + step for place in np.flatnonzero(marks) for step in (-1, 0, 1)]
    assert (sizes[[0, -1, *near]] == 1).all()
    assert sizes.max() <= (1 if len(marks) < 24 else 6)
    assert marks.any() or len(marks) < 120 or sizes.max() == 6


def test_a_condensed_window_equals_averaging_by_hand(tmp_path, vocabulary):
    model = load_backbone(world.write_backbone(tmp_path, encoder_layers=2), condense_after=1)
    theirs = AutoModel.from_pretrained(tmp_path).encoder
    filler = " ".join(document.text for document in world.CORPUS[:3])
    documents = [world.document(f"{filler} {sentence}") for sentence in world.SENTENCES[:2]]
    windows = [window for document in documents for window in cut_windows(document, vocabulary, 128)]
    expected, span_embeddings = [], []
    for window in windows:
        first = theirs(torch.tensor(window.tokens)[None], output_hidden_states=True).hidden_states[1][0]
        rows = starts_of_rows(window).cumsum() - 1
        assert rows[-1] < 0.8 * len(rows)
        means = torch.stack([first[rows == row].mean(0) for row in range(rows[-1] + 1)])
        expected.append(theirs.layers[1](means[None], None).reshape(means.shape))
        span_embeddings += [expected[-1][rows[query.start : query.end]].mean(0) for query in window.queries]
    encoded = model.read(windows)
    torch.testing.assert_close(encoded.states, torch.cat(expected), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(model.pool(encoded, windows), torch.stack(span_embeddings), atol=1e-4, rtol=1e-4)


def test_a_layer_without_cross_attention_equals_one_where_it_adds_nothing(backbone, batch):
    silenced = load_backbone(backbone)
    for parameter in silenced.decoder.layers[0].cross_out.parameters():
        parameter.zero_()
    torch.testing.assert_close(load_backbone(backbone, without_cross_attention=[1])(*batch), silenced(*batch))


@pytest.mark.parametrize("keys", [{"condense_after": 2}, *({"without_cross_attention": n} for n in ([0], [3], [1, 2]))])
def test_layers_that_the_backbone_cannot_spare_are_refused(backbone, keys):
    with pytest.raises(GenelError, match=next(iter(keys))):
        load_backbone(backbone, **keys)


def test_bfloat16_differs_by_rounding(backbone, batch):
    model = load_backbone(backbone)
    torch.testing.assert_close(model(*batch), model.bfloat16()(*batch), atol=0.3, rtol=0.02)


@pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="needs an x86 processor")
def test_int8_differs_by_rounding_and_not_by_batch(bart, batch):
    windows, names = batch
    model = assemble(
        type(bart), bart.shape, convert(bart, replace(choose_precision("int8", bart.device), dtype=torch.float32))
    )
    scores = model(windows, names)
    torch.testing.assert_close(scores, bart(windows, names), atol=0.3, rtol=0.02)
    torch.testing.assert_close(model(windows[:1], names[:2]), scores[:2], atol=0.02, rtol=0)


@pytest.mark.skipif(not has_amx(), reason="needs AMX")
def test_amx_differs_by_rounding(bart, batch):
    precision = choose_precision("auto", bart.device)
    model = assemble(type(bart), bart.shape, convert(bart, precision), precision.amx)
    assert isinstance(model.head, AmxLinear)
    torch.testing.assert_close(model(*batch), bart(*batch), atol=0.3, rtol=0.02)


@pytest.mark.skipif(not has_amx(), reason="needs AMX")
@pytest.mark.parametrize("rows", [(0,), (1,), (16,), (129,), (3, 50), (2100,)])
def test_amx_leaves_out_the_rows_that_it_adds(rows):
    layer, states = torch.nn.Linear(64, 50).bfloat16().requires_grad_(False), torch.randn(*rows, 64).bfloat16()
    torch.testing.assert_close(AmxLinear(layer.weight, layer.bias)(states), layer(states), atol=0.02, rtol=0.02)


def test_merged_adapters_equal_unmerged_ones(backbone, batch):
    config = LoraConfig(r=4, lora_alpha=4, target_modules=list(LINEAR_LAYERS), init_lora_weights=False)
    adapted = inject_adapter_in_model(config, load_backbone(backbone))
    adapters = {name: tensor for name, tensor in adapted.state_dict().items() if "lora_" in name}
    torch.testing.assert_close(merge(load_backbone(backbone), adapters)(*batch), adapted(*batch), atol=1e-3, rtol=1e-5)


def test_the_encoder_equals_transformers_for_both_families(backbone, vocabulary, batch, tmp_path):
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
    config = RobertaConfig(vocab_size=420, layer_norm_eps=1e-5, initializer_range=0.2, **sizes)
    RobertaForMaskedLM(config).save_pretrained(tmp_path)
    windows, _ = batch
    for name in (backbone, str(tmp_path)):
        theirs = AutoModel.from_pretrained(name)
        theirs = theirs.encoder if name == backbone else theirs
        expected = torch.cat([theirs(torch.tensor(window.tokens)[None]).last_hidden_state[0] for window in windows])
        torch.testing.assert_close(load_encoder(name).read(windows).states, expected, atol=1e-4, rtol=1e-4)
