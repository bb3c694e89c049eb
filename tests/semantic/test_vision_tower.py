import pytest
import torch
import transformers

from eventcap.features import vision_tower


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.02)])
@torch.no_grad()
def test_the_faster_tower_gives_transformers_patches(monkeypatch, dtype, tolerance):
    monkeypatch.setattr(vision_tower, "_SCORES_IN_CACHE", 4 * 9**2)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    config = transformers.SiglipVisionConfig(num_hidden_layers=2, image_size=48, **sizes)
    tower, pixels = transformers.SiglipVisionModel(config).eval(), torch.randn(3, 3, 48, 48)
    expected = tower(pixels).last_hidden_state
    vision_tower.speed_up(tower.to(dtype))
    found = tower(pixels.to(dtype)).last_hidden_state
    assert (found - expected).norm() < tolerance * expected.norm()
