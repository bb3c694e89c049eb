"""The Attention-LSTM of Wu et al. (ECG), after Anderson et al.: one LSTM attends, one speaks.

Departures from the paper:
- Words have static, learned embeddings. BERT's contextual ones would reveal later words.
- Projected frames are layer-normalised, so that features of any scale suit the gates.
- The search never emits the unknown token or an empty sentence.

Shapes: B segments, K hypotheses of each, T rows, L tokens, D width.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from eventcap.captioning.captioner import Captioner, CaptionerSpec, Segment
from eventcap.captioning.search import Decoding
from eventcap.core.config import Config, Rate
from eventcap.data.text import END
from eventcap.modeling.inputs import Inputs
from eventcap.modeling.layers import Dropout, Padded
from eventcap.segments import thinned

_CACHED_VALUES = 2**19


class LstmConfig(Config):
    width: PositiveInt
    dropout: Rate
    max_frames: PositiveInt


class LstmSpec(CaptionerSpec):
    model: LstmConfig


class Memory(NamedTuple):
    values: Tensor  # B,T,D
    keys: Tensor  # B,1,T,D
    padding: Tensor  # B,1,T: zero where there is a row, and elsewhere minus infinity
    gist: Tensor  # B,1,4D: what the mean row adds to the first LSTM's gates


class State(NamedTuple):
    """The outputs and cells of both LSTMs, each B,K,D."""

    attending: Tensor
    attending_cell: Tensor
    speaking: Tensor
    speaking_cell: Tensor


class _Recurrent:
    """A linear map that is applied once a step, to which `offsets` (L,B,1,_) are added.

    Autograd would write the weight's whole gradient at every step, which costs more than all the
    rest. Here it is one product, once the steps' own gradients are known.
    """

    def __init__(self, weight: Tensor, offsets: Tensor) -> None:
        self.inputs: list[Tensor] = []
        self.weight = weight.detach().to(offsets.dtype).T
        self.offsets = _Deferred.apply(offsets, weight, self.inputs).unbind()

    def __call__(self, x: Tensor) -> Tensor:
        offset = self.offsets[len(self.inputs)]
        self.inputs.append(x.detach())
        return x @ self.weight + offset


class _Deferred(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, offsets: Tensor, weight: Tensor, inputs: list[Tensor]) -> Tensor:
        ctx.inputs = inputs
        return offsets.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        inputs = torch.stack(ctx.inputs).flatten(0, -2).to(gradient.dtype)
        return gradient, gradient.flatten(0, -2).T @ inputs, None


class AttentionLstm(Captioner):
    kind = "lstm"
    spec_type = LstmSpec
    generator: nn.Linear

    def __init__(self, spec: LstmSpec, inputs: Inputs) -> None:
        super().__init__(spec, inputs)
        width, words = spec.model.width, len(self.vocabulary)
        self.dropout = Dropout(spec.model.dropout)
        self.frames = nn.Sequential(nn.Linear(inputs.widths[0], width), nn.LayerNorm(width))
        self.embedding = nn.Embedding(words, width)
        # The first LSTM's gates, split by what they read: only the last part reads the state.
        self.from_gist = nn.Linear(width, 4 * width)
        self.from_word = nn.Linear(width, 4 * width, bias=False)
        self.attending = nn.Linear(2 * width, 4 * width, bias=False)
        self.key, self.query = nn.Linear(width, width, bias=False), nn.Linear(width, width)
        self.relevance = nn.Linear(width, 1, bias=False)
        self.speaking = nn.Linear(3 * width, 4 * width)
        self.generator = nn.Linear(width, words)

    @torch.no_grad()
    def start_from_frequencies(self, sentences: Sequence[str]) -> None:
        """Put the words' frequencies in the generator's bias. Left to learn them, the LSTMs
        saturate into a constant, and take many epochs to recover."""
        tokens = torch.tensor([t for s in sentences for t in [*self.vocabulary.encode(s), END]])
        self.generator.bias.copy_(tokens.bincount(minlength=len(self.vocabulary)).log1p())

    def sources(self, segments: Sequence[Segment]) -> list[Padded]:
        cuts = (segment.view.cut(segment.span)[0] for segment in segments)
        return [Padded.of([x[thinned(0, len(x), self.spec.model.max_frames)] for x in cuts])]

    def states(self, sources: list[Padded], tokens: Tensor) -> Tensor:
        memory, state = self.remember(sources[0])
        words = self.from_word(self.dropout(self.embedding(tokens.T)))[:, :, None]
        maps = [_Recurrent(self.attending.weight, words + memory.gist)]
        for layer in (self.query, self.speaking):
            offsets = layer.bias.to(words.dtype).expand(*words.shape[:-1], -1)
            maps.append(_Recurrent(layer.weight, offsets))
        spoken = []
        for _ in range(tokens.shape[1]):
            state = self.advance(state, memory, *maps)
            spoken.append(state.speaking)
        return self.dropout(torch.cat(spoken, dim=1))

    def start(self, sources: list[Padded]) -> Decoding:
        return LstmDecoding(self, *self.remember(sources[0]))

    def remember(self, frames: Padded) -> tuple[Memory, State]:
        values, present = self.dropout(self.frames(frames.values)), frames.mask[:, None]
        mean = (present / present.sum(-1, keepdim=True)).to(values.dtype) @ values
        padding = torch.where(present, 0, -torch.inf)
        memory = Memory(values, self.key(values)[:, None], padding, self.from_gist(mean))
        return memory, State(*[torch.zeros_like(mean, dtype=torch.float32)] * 4)

    def advance(
        self, state: State, memory: Memory, attending: Any, query: Any, speaking: Any
    ) -> State:
        """One step, given the three maps that read the state."""
        gates = attending(torch.cat([state.speaking, state.attending], dim=-1))
        first, first_cell = _lstm(gates, state.attending_cell)
        scores = self._scores(query(first)[:, :, None], memory.keys)
        seen = (scores + memory.padding).softmax(-1) @ memory.values
        gates = speaking(torch.cat([seen, first, state.speaking], dim=-1))
        return State(first, first_cell, *_lstm(gates, state.speaking_cell))

    def _scores(self, queries: Tensor, keys: Tensor) -> Tensor:
        """B,K,1,D and B,1,T,D -> B,K,T. A CPU takes as many segments at once as fit its cache."""
        at_once = max(1, _CACHED_VALUES // (queries.shape[1] * keys[0].numel()))
        if at_once >= len(keys) or not keys.is_cpu:
            return self.relevance((queries + keys).tanh_())[..., 0]
        chunks = zip(queries.split(at_once), keys.split(at_once), strict=True)
        return torch.cat([self._scores(*chunk) for chunk in chunks])


class LstmDecoding:
    def __init__(self, model: AttentionLstm, memory: Memory, state: State) -> None:
        self.model, self.memory, self.state = model, memory, state

    def step(self, tokens: Tensor) -> Tensor:
        model = self.model
        words, places = tokens.unique(return_inverse=True)  # hypotheses share most of their words
        offsets = model.from_word(model.embedding(words))[places] + self.memory.gist

        def attending(x: Tensor) -> Tensor:
            return model.attending(x) + offsets

        self.state = model.advance(self.state, self.memory, attending, model.query, model.speaking)
        return model.generator(self.state.speaking)

    def keep(self, segments: Tensor | None, parents: Tensor) -> None:
        if segments is not None:
            self.memory = Memory(*(x[segments] for x in self.memory))
        self.state = State(*(x.flatten(0, 1)[parents] for x in self.state))


def _lstm(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """Gates in torch's order: input, forget, candidate, output."""
    enter, keep, candidate, leave = gates.to(cell.dtype).chunk(4, dim=-1)
    cell = torch.addcmul(keep.sigmoid() * cell, enter.sigmoid(), candidate.tanh())
    return leave.sigmoid() * cell.tanh(), cell
