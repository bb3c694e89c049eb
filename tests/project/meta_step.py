"""Take the first training step of each stage named, on torch's `meta` device.

Its tensors hold no values, so it refuses whatever would make a host wait for a GPU: `.item()`, a
branch on a tensor, a shape that depends on values. It also refuses tensors left on the CPU.
"""

import importlib
import sys
from contextlib import nullcontext

import torch

sys.path.insert(0, "")


class Stepped(Exception):
    pass


def step(objective, share, optim_wrapper):
    from eventcap.training.trainer import to_device

    meta = torch.device("meta")
    objective.to(meta)
    objective.loss(to_device(share[0], meta))["loss"].backward()
    # Data parallelism waits for a gradient of each.
    unused = [n for n, p in objective.named_parameters() if p.requires_grad and p.grad is None]
    assert not unused, unused
    raise Stepped


if __name__ == "__main__":
    importlib.import_module("eventcap.training.trainer")._Objective.train_step = step
    torch.autocast = lambda *_, **__: nullcontext()  # it does not know the device
    for command in sys.argv[1:]:
        module, *arguments = command.split()
        try:
            importlib.import_module(module).main(*arguments)
        except Stepped:
            print("stepped", command)
