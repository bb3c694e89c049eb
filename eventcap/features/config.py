"""Settings of the `extract` block. The defaults are those of mmaction2's published configs."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from eventcap.core.config import Config, InRoot, Name, Share

SEED = "seed:"
URLS = ("https://", "http://")
HUB = "hf://"
HUB_NAME = re.compile(r"hf://(?P<repo>[\w.-]+/[\w.-]+)(@(?P<revision>[^/]+))?(/(?P<file>.+))?")


def _names_a_video(pattern: str) -> str:
    if "{id}" not in pattern:
        raise ValueError(f"{pattern!r} must hold {{id}}, which stands for a video's id")
    return pattern


def _well_formed(weights: str) -> str:
    if weights.startswith(SEED) and not re.fullmatch(r"seed:\d{1,18}", weights):
        raise ValueError(f"{weights!r}: write random weights as seed:NUMBER")
    if weights.startswith(HUB) and not HUB_NAME.fullmatch(weights):
        raise ValueError(f"{weights!r}: write a model of the hub as hf://OWNER/NAME[@REVISION]")
    return weights


Pattern = Annotated[InRoot, AfterValidator(_names_a_video)]
Weights = Annotated[str, Field(min_length=1), AfterValidator(_well_formed)]
Side = Annotated[int, Field(ge=16, le=1024)]
Frames = Annotated[int, Field(ge=1, le=1024)]
FrameRate = Annotated[float, Field(gt=0, le=240)]
Precision = Literal["auto", "float32", "bfloat16"]
Pooling = Literal["mean", "max"]


class ImportedStream(Config):
    """Rows that something else made. `family` names it, so that bundles can refuse other rows."""

    kind: Literal["imported"]
    files: InRoot | Annotated[list[InRoot], Field(min_length=1)]
    # The array's name, where `files` are HDF5.
    dataset: Annotated[str, AfterValidator(_names_a_video)] | None = None
    family: str = Field(min_length=1)
    width: PositiveInt
    stride: PositiveFloat | None = None  # seconds; None is each video's duration / rows
    pool: PositiveInt = 1  # so many rows are averaged into one
    normalize: bool

    @property
    def patterns(self) -> list[str]:
        return [self.files] if isinstance(self.files, str) else self.files

    @model_validator(mode="after")
    def _one_array_a_video(self) -> Self:
        if self.dataset is None and not all("{id}" in pattern for pattern in self.patterns):
            raise ValueError("files must hold {id}; for an HDF5 file, set dataset instead")
        return self


class _Extracted(Config):
    weights: Weights
    precision: Precision = "auto"
    pca: PositiveInt | None = None
    normalize: bool


class _Clips(_Extracted):
    """Windows of `window` frames, `stride` frames apart, at `fps` (None: the video's own rate)."""

    fps: FrameRate | None
    window: Frames
    stride: Frames
    short_side: Side
    crop: Side
    crops: Literal[1, 3] = 1  # the centre alone, or both ends of the long side too

    @model_validator(mode="after")
    def _crop_fits(self) -> Self:
        if self.crop > self.short_side:
            raise ValueError(f"crop ({self.crop}) is larger than short_side ({self.short_side})")
        return self


class I3dNetwork(Config):
    variant: Literal[
        "standard", "heavy", "nl-dot-product", "nl-embedded-gaussian", "nl-gaussian"
    ] = "standard"
    depth: Literal[18, 34, 50, 101, 152] = 50
    base_channels: PositiveInt = 64
    stages: int = Field(default=4, ge=1, le=4)
    stage_blocks: PositiveInt | None = None  # None: as many as `depth` has in each stage
    stem_kernel: list[PositiveInt] = Field(default=[5, 7, 7], min_length=3, max_length=3)
    pooling: Pooling = "mean"


class _I3d(_Clips):
    fps: FrameRate | None = 12.5
    window: Frames = 32
    stride: Frames = 32
    short_side: Side = 256
    crop: Side = 224
    network: I3dNetwork = Field(default_factory=I3dNetwork)

    @model_validator(mode="after")
    def _window_outlasts_pooling(self) -> Self:
        least = 2 if self.network.variant == "heavy" else 5
        if self.window < least:
            raise ValueError(f"the {self.network.variant} I3D needs a window of {least} or more")
        return self


class I3dStream(_I3d):
    kind: Literal["i3d"]


class FlowStream(_I3d):
    """I3D on optical flow, clipped to `bound` pixels a frame."""

    kind: Literal["flow"]
    bound: PositiveFloat = 20.0


class C3dStream(_Clips):
    kind: Literal["c3d"]
    fps: FrameRate | None = None
    window: Literal[16] = 16  # the fully connected layers fix the size of a clip
    stride: Frames = 8
    short_side: Side = 128
    crop: Literal[112] = 112
    pca: PositiveInt | None = 500


class SmallResNet(Config):
    """The image backbone that a seed stands for."""

    size: Side
    base_channels: PositiveInt
    stages: int = Field(ge=1, le=4)
    stage_blocks: PositiveInt = 1
    pooling: Pooling = "mean"


class ImageStream(_Extracted):
    kind: Literal["image"]
    fps: FrameRate
    network: SmallResNet | None = None

    @model_validator(mode="after")
    def _network_goes_with_a_seed(self) -> Self:
        if self.network is None and self.weights.startswith(SEED):
            raise ValueError("seeded weights need a network block")
        return self


ClipStream = I3dStream | FlowStream | C3dStream
ExtractedStream = ClipStream | ImageStream
AnyStream = Annotated[ImportedStream | ExtractedStream, Field(discriminator="kind")]


class ExtractConfig(Config):
    """`videos`, `speech` and imported `files` are relative to the data set's folder."""

    videos: InRoot | None = None
    speech: list[Pattern] = Field(default=[])  # a video's subtitles are the first that exists
    executor: Literal["local", "ray"] = "local"
    ray_address: str | None = None  # None starts Ray on this machine
    max_skipped: Share = 0.0
    streams: dict[Name, AnyStream] = Field(min_length=1)

    @property
    def imported(self) -> dict[str, ImportedStream]:
        return {name: s for name, s in self.streams.items() if isinstance(s, ImportedStream)}

    @property
    def extracted(self) -> dict[str, ExtractedStream]:
        return {name: s for name, s in self.streams.items() if not isinstance(s, ImportedStream)}

    @property
    def seeded(self) -> list[str]:
        """The streams on random weights, which only synthetic data may use."""
        return [name for name, s in self.extracted.items() if s.weights.startswith(SEED)]

    @model_validator(mode="after")
    def _streams_can_be_made(self) -> Self:
        if self.extracted and self.videos is None:
            raise ValueError(f"set videos: the stream {next(iter(self.extracted))} needs them")
        if "speech" in self.streams:
            raise ValueError("the name speech is kept for timed text; rename that stream")
        return self
