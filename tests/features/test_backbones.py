"""Our rows against those of mmaction2's and transformers' own preprocessing and models."""

import functools
import http.server
import threading

import numpy as np
import pytest
import torch
import transformers
from mmengine.logging import HistoryBuffer
from PIL import Image
from safetensors.torch import save_file
from support import write_video

from benchmarks import mmaction_reference as reference
from eventcap.core.errors import EventcapError
from eventcap.features import sources
from eventcap.features.config import C3dStream, I3dNetwork, I3dStream, ImageStream
from eventcap.features.decoding import frames_at
from eventcap.features.extractor import Extractor
from eventcap.features.weights import fetch, from_hub, read_tensors
from eventcap.features.winograd import WinogradConv

RESNET = "hf://microsoft/resnet-50"


def extractor(stream, folder):
    return Extractor({"rows": sources.load_backbone(sources.save_weights(stream, folder), folder)})


def rows_of(stream, video, folder):
    return extractor(stream, folder / "source").footage(video).tracks["rows"].rows


def publish(model, path):
    """As mmengine saves a recognizer, with the objects that `weights_only` refuses."""
    logs = {"log_scalars": {"loss": HistoryBuffer([1.0], [1])}}
    torch.save(
        {"meta": {"epoch": 100}, "state_dict": model.state_dict(), "message_hub": logs}, path
    )
    return str(path)


def with_trained_norms(model):
    torch.manual_seed(0)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm3d | torch.nn.BatchNorm2d):
            for values in (module.weight.data, module.running_var):
                values.uniform_(0.5, 1)
            for values in (module.bias.data, module.running_mean):
                values.normal_(0, 0.1)
    return model


def hub_model(name):
    try:
        return from_hub(name)[0]
    except EventcapError as error:
        pytest.skip(str(error))


def in_torchvision_layout(resnet):
    parts = {("conv1", "bn1"): resnet.embedder.embedder}
    for number, stage in enumerate(resnet.encoder.stages, 1):
        at = f"layer{number}"
        parts[f"{at}.0.downsample.0", f"{at}.0.downsample.1"] = stage.layers[0].shortcut
        for b, block in enumerate(stage.layers):
            parts |= {
                (f"{at}.{b}.conv{n}", f"{at}.{b}.bn{n}"): p for n, p in enumerate(block.layer, 1)
            }
    state = {}
    for (conv, norm), part in parts.items():
        state |= part.convolution.state_dict(prefix=f"{conv}.")
        state |= part.normalization.state_dict(prefix=f"{norm}.")
    return state


def test_inflated_i3d_equals_mmaction2s(real_data, tmp_path):
    hub_model(RESNET)
    resnet = transformers.ResNetModel.from_pretrained(RESNET.removeprefix("hf://"))
    torch.save(in_torchvision_layout(resnet), tmp_path / "2d.pth")
    config, model = reference.recognizer(
        reference.CONFIGS["i3d"], pretrained=str(tmp_path / "2d.pth")
    )
    model.backbone.init_weights()
    video = real_data("clips") / "demo.mp4"
    expected = reference.features(config.val_pipeline, model, video, 100)
    for weights in [RESNET, str(tmp_path / "2d.pth")]:
        stream = I3dStream(kind="i3d", weights=weights, fps=14, stride=50, normalize=False)
        assert reference.centred_cosines(rows_of(stream, video, tmp_path), expected).min() > 0.99


def test_c3d_equals_mmaction2s(real_data, tmp_path):
    torch.manual_seed(0)
    config, model = reference.recognizer(reference.CONFIGS["c3d"])
    video = real_data("clips") / "test_video_structuralize.mp4"
    expected = reference.features(config.test_pipeline, model, video, 120)
    weights = publish(model, tmp_path / "c3d.pth")
    stream = C3dStream(kind="c3d", weights=weights, stride=120, normalize=False)
    assert reference.centred_cosines(rows_of(stream, video, tmp_path), expected).min() > 0.99


@pytest.mark.parametrize("frames", [4, 16])
def test_winograds_convolution_is_torchs(frames):
    torch.manual_seed(0)
    conv, clips = torch.nn.Conv3d(3, 5, 3, padding=1), torch.randn(2, 3, frames, 6, 7)
    with torch.inference_mode():
        torch.testing.assert_close(WinogradConv(conv)(clips), conv(clips), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "variant", ["standard", "heavy", "nl-dot-product", "nl-embedded-gaussian", "nl-gaussian"]
)
def test_each_published_i3d_loads_and_gives_its_test_pipelines_rows(tmp_path, drifting, variant):
    name = reference.CONFIGS["i3d"].replace("r50", f"r50-{variant}").replace("-standard", "")
    config, model = reference.recognizer(name, base_channels=4)
    weights = publish(with_trained_norms(model), tmp_path / "i3d.pth")
    video = write_video(tmp_path / "a.mp4", drifting(64))
    config.test_pipeline[3].scale, config.test_pipeline[4].crop_size = (-1, 64), 64
    expected = reference.features(config.test_pipeline, model, video, 64)
    network = I3dNetwork(variant=variant, base_channels=4)
    size = {"fps": 4, "short_side": 64, "crop": 64, "crops": 3, "precision": "float32"}
    stream = I3dStream(kind="i3d", weights=weights, network=network, normalize=False, **size)
    assert np.linalg.norm(rows_of(stream, video, tmp_path) - expected) < 1e-3 * np.linalg.norm(
        expected
    )
    with pytest.raises(EventcapError, match=r"i3d\.pth: does not fit"):
        other = I3dNetwork(variant=variant, base_channels=4, stages=3)
        sources.save_weights(stream.model_copy(update={"network": other}), tmp_path / "other")


def test_a_checkpoint_cannot_run_code(tmp_path):
    class Writes:
        def __reduce__(self):
            return open, (str(tmp_path / "written"), "w")

    torch.save({"state_dict": {"a": torch.ones(1)}, "meta": Writes()}, tmp_path / "a.pth")
    assert list(read_tensors(tmp_path / "a.pth")) == ["a"]
    assert not (tmp_path / "written").exists()


@pytest.mark.parametrize("text", ["<html>", "error: not found", "https://example.org/a.pth"])
def test_a_failed_download_is_not_a_checkpoint(tmp_path, text):
    (tmp_path / "a.pth").write_text(text)
    with pytest.raises(EventcapError, match="damaged"):
        read_tensors(tmp_path / "a.pth")


def test_weights_from_a_url(tmp_path, monkeypatch):
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    save_file({"a": torch.ones(1)}, tmp_path / "a.safetensors")
    files = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), files) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/a.safetensors"
        assert list(read_tensors(fetch(url))) == ["a"]
    assert fetch(url).exists()  # not downloaded again


@pytest.mark.parametrize(
    ("name", "processor"),
    [
        ("microsoft/resnet-50", "ConvNextImageProcessorPil"),
        ("google/siglip-base-patch16-224", "SiglipImageProcessorPil"),
        ("microsoft/xclip-base-patch32", "VideoMAEImageProcessorPil"),
    ],
)
def test_image_backbones_equal_transformers(real_data, tmp_path, name, processor):
    hub_model(f"hf://{name}")
    pictures = frames_at(real_data("clips") / "women_long_jump.mp4", [5, 25])
    prepare = getattr(transformers, processor).from_pretrained(name)
    pixels = prepare(pictures, return_tensors="pt").pixel_values.reshape(2, 3, 224, 224)
    model = transformers.AutoModel.from_pretrained(name)
    with torch.inference_mode():
        if "xclip" in name:
            output = model.get_video_features(pixels[:, None].expand(-1, 8, -1, -1, -1))
        else:
            output = getattr(model, "vision_model", model)(pixels)
    files = [tmp_path / "0.png", tmp_path / "1.png"]
    for file, picture in zip(files, pictures, strict=True):
        Image.fromarray(picture).save(file)
    stream = ImageStream(kind="image", weights=f"hf://{name}", fps=1, normalize=False)
    assert len(sources.save_weights(stream, tmp_path / "source").weights.split("@")[1]) == 40
    rows = extractor(stream, tmp_path / "source").embed_images("rows", files)
    assert reference.centred_cosines(rows, output.pooler_output.flatten(1).numpy()).min() > 0.98
