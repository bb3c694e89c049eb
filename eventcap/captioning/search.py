"""One batched search for every captioner; greedy decoding is a beam of one.

Shapes: B segments still being decoded, K hypotheses of each, W vocabulary.
"""

from typing import Annotated, NamedTuple, Protocol

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor

from eventcap.core.config import Config
from eventcap.data.text import END, PAD, START, UNKNOWN

NEVER = -float("inf")
# Dropping the segments that are done makes the host wait for a GPU, so there it is done seldom.
CPU_STEPS_A_DROP, GPU_STEPS_A_DROP = 1, 8


class SearchConfig(Config):
    beam: PositiveInt
    max_tokens: PositiveInt
    # The papers use neither of these. Sentences rank by log-probability / length ** `length_power`,
    # and no run of `no_repeat` tokens comes twice in one.
    length_power: NonNegativeFloat = 0
    no_repeat: Annotated[int, Field(ge=2)] | None = None


class Decoding(Protocol):
    """A model part-way through a batch of sentences, with whatever it caches."""

    def step(self, tokens: Tensor) -> Tensor:
        """The logits (B,K,W) that follow each hypothesis's latest token (B,K)."""

    def keep(self, segments: Tensor | None, parents: Tensor) -> None:
        """Go on with these segments (None: all), and the hypotheses (B,K) that `parents` number
        in the last step's flattened B*K."""


class Hypothesis(NamedTuple):
    score: float
    tokens: list[int]


def search(
    decoding: Decoding, count: int, config: SearchConfig, device: torch.device, best: int = 1
) -> list[list[Hypothesis]]:
    """Up to `best` sentences for each of `count` segments, best first. None is empty or
    holds the unknown token."""
    endings: list[tuple[Tensor, Tensor, Tensor]] = []
    steps_a_drop = CPU_STEPS_A_DROP if device.type == "cpu" else GPU_STEPS_A_DROP
    segments = torch.arange(count, device=device)
    tokens = torch.full((count, 1, 1), START, device=device)
    scores = torch.zeros(count, 1, device=device)
    to_beat = torch.full((count, best), NEVER, device=device)
    for length in range(1, config.max_tokens + 1):
        steps = decoding.step(tokens[..., -1]).float().log_softmax(-1)
        for banned in [PAD, UNKNOWN, START] + [END] * (length == 1):
            steps[..., banned].fill_(NEVER)
        if config.no_repeat and length > config.no_repeat:
            steps.scatter_(2, _repeating(tokens, config.no_repeat), NEVER)
        live, beam, words = steps.shape
        totals = steps.add_(scores[..., None]).flatten(1)
        scores, choices = totals.topk(min(config.beam, beam * words))
        parents = choices // words + beam * torch.arange(live, device=device)[:, None]
        tokens = torch.cat([tokens.flatten(0, 1)[parents], (choices % words)[..., None]], dim=-1)

        ended = ((tokens[..., -1] == END) | (length == config.max_tokens)) & (scores > NEVER)
        merits = scores / length**config.length_power
        endings.append((segments, merits.masked_fill(~ended, NEVER), tokens))
        to_beat = torch.cat([to_beat, endings[-1][1]], dim=1).topk(best).values

        # A segment is done once nothing live beats what has ended. Log-probabilities only fall, so
        # this loses nothing unless lengths count.
        done = merits.masked_fill(ended, NEVER).amax(dim=1) <= to_beat[:, -1]
        scores = scores.masked_fill(ended | done[:, None], NEVER)
        if length % steps_a_drop or not done.any():
            decoding.keep(None, parents)
            continue
        going = (~done).nonzero()[:, 0]
        if not len(going):
            break
        decoding.keep(going, parents[going])
        segments, tokens, scores, to_beat = (x[going] for x in (segments, tokens, scores, to_beat))
    return [sorted(sentences, reverse=True)[:best] for sentences in _gathered(endings, count)]


def _gathered(endings: list[tuple[Tensor, Tensor, Tensor]], count: int) -> list[list[Hypothesis]]:
    """Each segment's sentences, from each step's segments (B), merits (B,K) and tokens (B,K,L)."""
    found: list[list[Hypothesis]] = [[] for _ in range(count)]
    for ending in endings:
        segments, merits, tokens = (x.cpu().numpy() for x in ending)
        for row, place in zip(*(merits > NEVER).nonzero(), strict=True):
            ids = tokens[row, place, 1:].tolist()
            sentence = Hypothesis(merits[row, place].item(), ids[:-1] if ids[-1] == END else ids)
            found[segments[row]].append(sentence)
    return found


def _repeating(tokens: Tensor, size: int) -> Tensor:
    """The next tokens that would complete a run that a hypothesis already has, among padding."""
    runs = tokens.unfold(2, size, 1)
    begun = (runs[..., :-1] == tokens[..., None, 1 - size :]).all(dim=-1)
    return runs[..., -1].where(begun, PAD)
