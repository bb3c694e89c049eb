"""Several processes against one, and what a GPU would need, on the tiny project."""

import socket
import subprocess
import sys
from pathlib import Path

import kills
import numpy as np
import torch
from safetensors.torch import load_file

from eventcap.core.files import read_yaml

NAME = "vanilla_v_a_s"
# SGD, as Adam would blow up the rounding errors of gradients that are truly zero. With an odd
# batch the shares are unequal.
EXACT = """
captioner:
  settings:
    vanilla:
      early_stop: likelihood
      train: {optimizer: sgd, lr: 0.05, batch_size: 7, precision: float32}
"""


def trained(project):
    curve = project / f"reports/curves/captioner/{NAME}/plots/metrics/loss.tsv"
    weights = load_file(project / f"models/parts/captioner/{NAME}/weights.safetensors")
    return np.loadtxt(curve, skiprows=1)[:, -1], {k: x.clone() for k, x in weights.items()}


def test_two_processes_and_two_machines_train_the_model_of_one(project, shell, edit_params):
    def repro(changes):
        edit_params(project, changes)
        output = shell(project, "dvc", "repro", "--single-item", f"captioner@{NAME}")
        assert output.count("epoch 2/2") == 1
        return trained(project)

    losses, weights = repro(EXACT)
    assert losses[1] < 0.9 * losses[0]
    together = repro("distributed: {processes: 2}")
    np.testing.assert_allclose(together[0], losses, rtol=1e-5)
    torch.testing.assert_close(together[1], weights, atol=1e-5, rtol=1e-4)
    assert any(not torch.equal(together[1][key], weights[key]) for key in weights)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    edit_params(
        project, f"{{distributed: {{processes: 1, machines: 2}}, rendezvous: '127.0.0.1:{port}'}}"
    )
    command, second = [sys.executable, "-m", "stages.captioner", NAME], {"PET_NODE_RANK": "1"}
    with subprocess.Popen(command, cwd=project, env=kills.ENVIRONMENT | second) as other:
        try:
            apart = repro("seed: 0")
            assert other.wait(60) == 0
        finally:
            other.terminate()
    torch.testing.assert_close(apart[1], together[1])


def test_a_stage_of_two_trainings_runs_in_two_processes(project, shell, edit_params):
    # Six pseudo videos leave a last batch of one, and so an empty share.
    edit_params(
        project,
        "{distributed: {processes: 2}, pretrained_matcher: {pcm: {train: {batch_size: 5}}}}",
    )
    output = shell(project, "dvc", "repro", "--single-item", "pretrained_matcher@pcm")
    assert output.count("epoch 2/2") == 2
    weights = load_file(project / "models/parts/pretrained_matcher/pcm/weights.safetensors")
    assert all(x.isfinite().all() for x in weights.values())


def test_no_training_step_reads_a_value_back_from_its_device(project, shell):
    stages = read_yaml(project / "dvc.lock")["stages"].values()
    trainings = [
        s["cmd"] for s in stages if "distributed" in s.get("params", {}).get("params.yaml", {})
    ]
    script = Path(__file__).with_name("meta_step.py")
    output = shell(
        project, "python", script, *(cmd.removeprefix("python -m ") for cmd in trainings)
    )
    assert output.count("stepped") == len(trainings) >= 13
