"""A video as a few principal components over time, which can be averaged over any span."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from eventcap.core.errors import EventcapError
from eventcap.data.store import SPEECH, Footage, Rows
from eventcap.modeling.inputs import Inputs, View

MAX_FITTED_ROWS = 8192
GEOMETRY = 7


class Timeline:
    """Running sums of rows, so that a mean costs the same however long its span."""

    def __init__(self, rows: Rows, duration: float) -> None:
        self.duration, self.mean = duration, rows.mean(axis=0)
        # Sums of differences from the mean stay small, and so precise.
        self._sums = np.pad(np.cumsum(rows - self.mean, axis=0), ((1, 0), (0, 0)))

    def departures(self, starts: ArrayLike, ends: ArrayLike) -> Rows:
        """Each span's mean less the video's. A row counts by the share of it that is covered."""
        count = len(self._sums) - 1
        # Even an empty span, or one outside the video, sees a little of the nearest row.
        first = np.clip(np.asarray(starts) * count / self.duration, 0, count - 0.05)
        last = np.clip(np.asarray(ends) * count / self.duration, first + 0.05, count)
        places = np.stack([first, last])
        rows = np.minimum(places.astype(np.intp), count - 1)
        shares = (places - rows)[..., None].astype(np.float32)
        sums = self._sums[rows] * (1 - shares) + self._sums[rows + 1] * shares
        return (sums[1] - sums[0]) / (last - first)[..., None].astype(np.float32)


class Projection(nn.Module):
    """Each input's first principal components, side by side, with a mean variance of one."""

    centre: Tensor
    axes: Tensor

    def __init__(self, inputs: Inputs, components: int) -> None:
        super().__init__()
        if SPEECH in inputs.expressions:
            raise EventcapError("the story models read rows, not speech; remove it from inputs")
        self.inputs, self.width = inputs, components * len(inputs.widths)
        self.register_buffer("centre", torch.zeros(sum(inputs.widths)))
        self.register_buffer("axes", torch.zeros(sum(inputs.widths), components))

    def fit(self, footage: Sequence[Footage], within_videos: bool) -> None:
        """`within_videos` keeps what changes during a video, not what tells videos apart."""
        footage, samples = list({video.id: video for video in footage}.values()), []
        for video in footage[:: -(-len(footage) // MAX_FITTED_ROWS)]:
            rows = np.concatenate(self._cuts(self.inputs.view(video)), axis=1)
            count = min(len(rows), max(1, MAX_FITTED_ROWS // len(footage)))
            taken = rows[((np.arange(count) + 0.5) * len(rows) / count).astype(np.intp)]
            samples.append((taken, taken - rows.mean(axis=0)))
        whole, changes = (torch.from_numpy(np.concatenate(x)) for x in zip(*samples, strict=True))
        self.centre.copy_(whole.mean(dim=0))
        sample = changes if within_videos else whole - self.centre
        widths = self.inputs.widths
        for part, axes in zip(sample.split(widths, dim=1), self.axes.split(widths), strict=True):
            variances, vectors = torch.linalg.eigh(part.T @ part / len(part))
            kept = min(axes.shape)
            scale = (variances[-kept:].sum() / axes.shape[1]).clamp(min=1e-12).rsqrt()
            axes[:, :kept] = vectors[:, -kept:].flip(1) * scale

    def timeline(self, view: View) -> Timeline:
        widths = self.inputs.widths
        parts = zip(
            self._cuts(view), self.centre.split(widths), self.axes.split(widths), strict=True
        )
        rows = [(torch.from_numpy(x).to(axes) - centre) @ axes for x, centre, axes in parts]
        return Timeline(torch.cat(rows, dim=1).cpu().numpy(), view.footage.duration)

    @staticmethod
    def _cuts(view: View) -> list[Rows]:
        """Every input, at the rate of the one with most rows."""
        cuts = view.cut()
        count = max(map(len, cuts))
        middles = (np.arange(count) + 0.5) / count
        return [cut[(middles * len(cut)).astype(np.intp)] for cut in cuts]


def geometry(starts: ArrayLike, ends: ArrayLike, duration: ArrayLike) -> Rows:
    """Where spans lie and how long they are, as `GEOMETRY` numbers of about unit size each."""
    starts, ends, duration = np.broadcast_arrays(starts, ends, duration)
    first, last = np.clip(starts / duration, 0, 1), np.clip(ends / duration, 0, 1)
    share = np.maximum(last - first, 1e-3)
    nearness = [3 * np.exp(-40 * first), 3 * np.exp(-40 * (1 - last))]  # to the video's two ends
    sizes = [np.log(share) + 2, np.log(share * duration) - 2, np.log(duration) - 4]
    return np.stack([4 * first - 2, 4 * last - 2, *nearness, *sizes], -1).astype(np.float32)
