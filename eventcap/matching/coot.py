"""The matcher of Wu et al. (PCM), after COOT: a tower for videos and one for paragraphs.

Departures from COOT:
- Its transformer layers are this project's: pre-norm, with ReLU.
- BERT reads each sentence alone, not within its paragraph.
- The first LayerNorm has no scale or shift, which the linear layer after it would absorb.

Shapes: B documents, P parts of them all, M parts of one, T rows, D width.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from eventcap.core.config import Config, Rate
from eventcap.data.store import Footage
from eventcap.data.text import Vocabulary
from eventcap.matching.documents import Document, Documents
from eventcap.matching.text import TextConfig
from eventcap.modeling.inputs import Inputs
from eventcap.modeling.layers import CrossAttention, FeedForward, Padded, SelfAttention, positions
from eventcap.modeling.part import Part
from eventcap.segments import Spans, equal_parts

POOLING_HEADS = 2
_DOCUMENTS_A_BATCH = 32

TokenRows = Mapping[str, NDArray[Any]]


class CootConfig(Config):
    width: int = Field(gt=0, multiple_of=POOLING_HEADS)
    heads: PositiveInt
    ffn_width: PositiveInt
    dropout: Rate
    max_frames: PositiveInt  # of a clip or a video
    max_tokens: PositiveInt  # of a sentence or a paragraph


class MatcherSpec(Config):
    model: CootConfig
    encoder: TextConfig
    text_width: int | None  # None: it learns an embedding for each of `words`
    words: list[str]


class Embeddings(NamedTuple):
    parts: Tensor  # P,D: clips or sentences
    contexts: Tensor  # B,D
    wholes: Tensor  # B,2D: videos or paragraphs


class Layer(nn.Module):
    """Positions, then one transformer layer."""

    def __init__(self, config: CootConfig) -> None:
        super().__init__()
        self.attention = SelfAttention(config.width, config.width, config.heads, config.dropout)
        self.feed_forward = FeedForward(config.width, config.ffn_width, config.dropout)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        x = x + positions(x.shape[1], x.shape[2], x.device)
        return self.feed_forward(self.attention(x, mask))


class AttentionPool(nn.Module):
    """Each channel has its own softmax over time."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            nn.Sequential(
                nn.Linear(width, width), nn.GELU(), nn.Linear(width, width // POOLING_HEADS)
            )
            for _ in range(POOLING_HEADS)
        )

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        scores = torch.cat([head(x) for head in self.heads], dim=-1).float()
        return (scores.masked_fill(~mask[..., None], -torch.inf).softmax(dim=1) * x).sum(dim=1)


class Tower(nn.Module):
    def __init__(self, input_width: int, config: CootConfig, words: int | None = None) -> None:
        super().__init__()
        width = config.width
        self.table = nn.Embedding(words, input_width) if words else None
        self.entry = nn.Linear(input_width, width)
        self.local, self.pool = Layer(config), AttentionPool(width)
        self.across = Layer(config)
        self.read_out = CrossAttention(width, width, width, config.heads, config.dropout)

    def forward(self, documents: Documents) -> Embeddings:
        rows = self.table(documents.rows) if self.table else documents.rows.float()
        rows = functional.gelu(self.entry(functional.layer_norm(rows, rows.shape[-1:])))
        pooled = [
            self.pool(self.local(functional.embedding(numbers, rows), mask), mask)
            for numbers, mask in documents.groups
        ]
        numbers, mask = documents.parts
        ordered = torch.cat(pooled).index_select(0, documents.order)
        parts, contexts = ordered[: -len(mask)], ordered[-len(mask) :]
        x = self.across(functional.embedding(numbers, parts), mask)
        mean = (x * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        read = self.read_out(contexts[:, None], self.read_out.project(Padded(x, mask)))
        return Embeddings(parts, contexts, torch.cat([mean, read[:, 0]], dim=-1))

    @torch.inference_mode()
    def embed(self, documents: Iterable[Document]) -> Embeddings:
        """Any number of documents, on the CPU and of unit length."""
        batches, waiting = [], iter(documents)
        while batch := list(islice(waiting, _DOCUMENTS_A_BATCH)):
            batches.append(self(Documents.of(batch).to(self.entry.weight.device)))
        levels = zip(*batches, strict=True)
        return Embeddings(*(functional.normalize(torch.cat(level)).cpu() for level in levels))


class Matcher(Part):
    kind = "matcher"
    spec_type = MatcherSpec

    def __init__(self, spec: MatcherSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        self.vocabulary = Vocabulary(spec.words)
        self.videos = Tower(inputs.widths[0], spec.model)
        words = None if spec.text_width else len(self.vocabulary)
        self.paragraphs = Tower(spec.text_width or spec.model.width, spec.model, words)
        self._ids: dict[str, NDArray[np.intp]] = {}

    def video(self, footage: Footage, clips: Spans | int) -> Document:
        """A video cut into these spans, or into so many equal ones."""
        view = self.inputs.view(footage)
        spans = equal_parts(footage.duration, clips) if isinstance(clips, int) else clips
        places = [view.place(span)[0] for span in spans.tolist()]
        return Document.cut(view.cut()[0], places, self.spec.model.max_frames)

    def paragraph(self, sentences: Sequence[str], texts: TokenRows) -> Document:
        rows = [texts[s] if self.spec.text_width else self._encoded(s) for s in sentences]
        return Document.joined(rows, self.spec.model.max_tokens)

    def embed(
        self, told: Sequence[tuple[Footage, Sequence[str]]], texts: TokenRows
    ) -> tuple[Embeddings, Embeddings]:
        """Videos, each in as many equal clips as it has sentences, and their paragraphs."""
        videos = self.videos.embed(self.video(video, len(sentences)) for video, sentences in told)
        return videos, self.paragraphs.embed(self.paragraph(s, texts) for _, s in told)

    def _encoded(self, sentence: str) -> NDArray[np.intp]:
        if sentence not in self._ids:
            self._ids[sentence] = np.array(self.vocabulary.encode(sentence) or [0])
        return self._ids[sentence]
