"""Settings of zero-shot captioning. The defaults are what `eventcap caption` uses."""

from pydantic import Field, PositiveFloat

from eventcap.core.config import Config
from eventcap.features.config import FrameRate, Precision, Weights

ZERO_SHOT = "zero-shot"


class ZeroShotConfig(Config):
    backbone: Weights = "hf://microsoft/resnet-50"
    fps: FrameRate = 2.0
    # What one more event must explain: squared distance between unit rows, times seconds.
    penalty: PositiveFloat = 1.6
    shortest_seconds: PositiveFloat = 2.0
    longest_seconds: PositiveFloat = 60.0
    vlm: str = Field(default="HuggingFaceTB/SmolVLM2-256M-Video-Instruct", min_length=1)
    frames: int = Field(default=3, ge=1, le=16)  # of each event, evenly spread
    prompt: str = "Provide a one-sentence caption for the provided video."
    max_tokens: int = Field(default=36, ge=4, le=512)
    precision: Precision = "auto"
