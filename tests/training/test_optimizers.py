import torch

from genel.training.optimizers import ThinMuon


def test_thin_muon_takes_the_steps_of_torchs():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in ((8, 100), (60, 8), (8, 8), (8, 30))]
    ours, theirs = ([matrix.clone() for matrix in start] for _ in range(2))
    options = {"lr": 0.1, "weight_decay": 0.1}
    optimizers = (
        ThinMuon(ours, options),
        torch.optim.Muon(theirs, **options, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    )
    for step in range(3):
        for place, (own, their) in enumerate(zip(ours, theirs)):
            own.grad = torch.randn_like(own) * (step > 0 or place > 0)  # LoRA's first matrix has none at first
            their.grad = own.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for own, their, first in zip(ours, theirs, start):
        assert (own - their).norm() < 0.03 * (their - first).norm()
