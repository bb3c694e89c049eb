"""Search for the sentence that should share most with whatever a person would write.

The likeliest sentence is short and says little. Here the decoder only offers each next word,
and hypotheses compete on the phrases that they are expected to share with the unknown reference:
minimum Bayes risk decoding, with a forecast of each phrase in place of samples.

Shapes: B segments, K hypotheses of each, M words offered to each, L tokens, P phrases.
"""

import math
from typing import Annotated

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt

from eventcap.captioning.search import NEVER, Decoding, SearchConfig
from eventcap.core.config import Config, Share
from eventcap.data.text import END, PAD, START, UNKNOWN
from eventcap.story.forecast import Expected
from eventcap.story.phrases import ORDERS, UNLISTED, Phrases

# The cost of breaking a rule of fluency, which is done only where nothing else is left.
LAST_RESORT = 10.0
# Promise rises with length and then falls. This far below a finished sentence, it is given up.
HOPELESS = 0.05


class ConsensusConfig(Config):
    offers: PositiveInt  # next words tried for each hypothesis
    min_odds: Annotated[float, Field(gt=0, le=1)]  # of a word, against the likeliest
    min_ending: Annotated[float, Field(gt=0, le=1)]  # the chance that the sentence is complete
    fluency: NonNegativeFloat  # the weight of the decoder's log-probability
    orders: Annotated[list[NonNegativeFloat], Field(min_length=ORDERS, max_length=ORDERS)]
    rarity: Share  # how much less a phrase is worth for being in every sentence
    brevity: NonNegativeFloat  # shared phrases are divided by the length to this power
    length_fit: NonNegativeFloat  # the weight of being as long as the reference


def consensus_search(
    decoding: Decoding,
    expected: Expected,
    phrases: Phrases,
    search: SearchConfig,
    config: ConsensusConfig,
    best: int,
) -> list[list[list[int]]]:
    """Each segment's `best` sentences, best first."""
    count, device = len(expected.phrases), expected.phrases.device
    values = torch.tensor([0, *config.orders], device=device)[phrases.orders]
    values = expected.phrases * values * (1 - config.rarity * phrases.frequencies.sqrt())
    lengths = torch.arange(1, search.max_tokens + 1, device=device)
    fits = (
        config.length_fit * expected.lengths.clamp(min=0.01).log() - config.brevity * lengths.log()
    )
    scores = torch.full((count, search.max_tokens, search.beam), NEVER, device=device)
    ended = torch.full((*scores.shape, search.max_tokens), PAD, device=device)

    segments = torch.arange(count, device=device)
    tokens = torch.full((count, 1, 1), START, device=device)
    said = torch.full((count, 1, 1, ORDERS), UNLISTED, device=device)  # B,K,L,ORDERS
    shared = torch.full((count, 1), 1e-3, device=device)
    fluency = torch.zeros(count, 1, device=device)
    for length in range(search.max_tokens + 1):
        steps = decoding.step(tokens[..., -1]).float().log_softmax(-1)
        steps[..., [PAD, UNKNOWN, START]] = NEVER
        live, beam = shared.shape
        going = torch.arange(live, device=device)
        if length:
            promise = shared.log() + fluency + fits[segments, length - 1, None]
            unfinished = (math.log(config.min_ending) - steps[..., END]).clamp(min=0)
            score = promise + config.fluency * steps[..., END] - LAST_RESORT * unfinished
            scores[segments, length - 1, :beam] = score
            ended[segments, length - 1, :beam, :length] = tokens[..., 1:]
            going = going[promise.amax(dim=1) + HOPELESS > scores[segments].amax(dim=(1, 2))]
        if length == search.max_tokens or not len(going):
            break
        steps[..., END] = NEVER
        steps, words = steps.topk(min(config.offers, steps.shape[-1] - END - 1))

        new = phrases.extend(said[:, :, -1:], words)  # B,K,M,ORDERS
        earlier = (new[:, :, :, None] == said[:, :, None]).sum(dim=3)
        # Squared: references repeat themselves mostly when they are too long to score anyway.
        worth = values[segments[:, None, None, None], new] * phrases.repeats[new] ** (2 * earlier)
        gains = shared[..., None] + worth.sum(dim=-1)
        unlikely = (steps - steps[..., :1]).exp() < config.min_odds
        stammers = (earlier[..., 2] > 0) & (new[..., 2] != UNLISTED)  # three words, said again
        totals = fluency[..., None] + config.fluency * steps - LAST_RESORT * (unlikely | stammers)
        merit = (gains.log() + totals).flatten(1)[going]
        choices = merit.topk(min(search.beam, merit.shape[1])).indices
        rows, parents = going[:, None], choices // words.shape[-1]
        decoding.keep(going if len(going) < live else None, parents + rows * beam)
        shared, fluency, words, new = (
            x.flatten(1, 2)[rows, choices] for x in (gains, totals, words, new)
        )
        segments = segments[going]
        tokens = torch.cat([tokens[rows, parents], words[..., None]], dim=2)
        said = torch.cat([said[rows, parents], new[:, :, None]], dim=2)
    ranked = scores.flatten(1).argsort(dim=1, descending=True, stable=True)[:, :best, None]
    found = ended.flatten(1, 2).take_along_dim(ranked, dim=1)
    sized = zip(found.tolist(), (found != PAD).sum(dim=-1).tolist(), strict=True)
    return [[ids[:n] for ids, n in zip(own, sizes, strict=True) if n] for own, sizes in sized]
