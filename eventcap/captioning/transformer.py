"""The captioners of Estevam et al.: the bi-modal transformer (BMT) and the vanilla one (MDVC).

Departures from the paper:
- `max_width` projects wider inputs down. The paper's sizes leave it unset.
- Tokens come from a regular expression that follows spaCy's English rules, not from spaCy.
- A word that the pretrained vectors lack gets a random vector, where BMT gives them all zero.
- The search never emits the unknown token or an empty sentence.
"""

from collections.abc import Mapping
from typing import Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from eventcap.captioning.captioner import Captioner, CaptionerSpec
from eventcap.captioning.decoder import (
    CachedDecoder,
    TextDecoder,
    TransformerDecoding,
    WordEmbedding,
)
from eventcap.captioning.encoder import Encoder
from eventcap.captioning.search import Decoding
from eventcap.core.config import Rate
from eventcap.data.store import SPEECH, Rows
from eventcap.modeling.inputs import Inputs
from eventcap.modeling.layers import Dropout, Padded, Shape, xavier_linear


class TransformerConfig(Shape):
    kind: Literal["bimodal", "vanilla"]
    max_width: PositiveInt | None
    input_dropout: Rate = 0  # before that projection
    # The bi-modal decoder's width; in the vanilla model, that of embedded speech.
    word_width: PositiveInt
    # The paper has one layer; its authors' code has two, each as wide as the vocabulary.
    generator_layers: Literal[1, 2] = 1


class TransformerSpec(CaptionerSpec):
    model: TransformerConfig
    pretrained_width: int | None


def build_encoder(config: TransformerConfig, inputs: Inputs) -> Encoder:
    entries: list[nn.Module] = []
    widths = []
    for expression, size in zip(inputs.expressions, inputs.widths, strict=True):
        if expression == SPEECH:
            widths.append(config.word_width)
            entries.append(WordEmbedding(size, config.word_width))
        else:
            widths.append(min(size, config.max_width or size))
            narrowing = [Dropout(config.input_dropout), xavier_linear(size, widths[-1])]
            entries.append(nn.Sequential(*narrowing if widths[-1] < size else ()))
    return Encoder(entries, widths, config, crossed=config.kind == "bimodal")


class Transformer(Captioner):
    """The bi-modal model has one decoder over both streams; the vanilla one, a decoder each."""

    kind = "transformer"
    spec_type = TransformerSpec

    def __init__(self, spec: TransformerSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        config, words = spec.model, len(self.vocabulary)
        self.encoder = build_encoder(config, inputs)
        streams = self.encoder.widths
        if config.kind == "bimodal":
            widths, self.reads = [config.word_width], [slice(None)]
        else:
            widths, self.reads = streams, [slice(i, i + 1) for i in range(len(streams))]
        self.decoders = [
            TextDecoder(WordEmbedding(words, w, spec.pretrained_width), w, streams[read], config)
            for w, read in zip(widths, self.reads, strict=True)
        ]
        self.towers = nn.ModuleList(self.decoders)
        self.generator = nn.Sequential(xavier_linear(sum(widths), words))
        if config.generator_layers == 2:
            more = [nn.ReLU(), Dropout(config.dropout), xavier_linear(words, words)]
            self.generator.extend(more)

    @torch.no_grad()
    def use_word_vectors(self, vectors: Mapping[str, Rows]) -> None:
        known = {i: vectors[w] for i, w in enumerate(self.vocabulary.tokens) if w in vectors}
        rows = torch.stack([torch.tensor(vector) for vector in known.values()])
        table = torch.randn(len(self.vocabulary), rows.shape[1]) * rows.std()
        table[list(known)] = rows
        for decoder in self.decoders:
            decoder.embedding.table.weight.copy_(table)

    def states(self, sources: list[Padded], tokens: Tensor) -> Tensor:
        memories = self.encoder(sources)
        towers = zip(self.decoders, self.reads, strict=True)
        return torch.cat([decoder(tokens, memories[read]) for decoder, read in towers], dim=-1)

    def start(self, sources: list[Padded]) -> Decoding:
        memories = self.encoder(sources)
        towers = zip(self.decoders, self.reads, strict=True)
        cached = [CachedDecoder(decoder, memories[read]) for decoder, read in towers]
        return TransformerDecoding(cached, self.generator)
