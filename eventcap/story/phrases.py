"""The frequent phrases of one to four words, as a trie that tensors of tokens can walk."""

from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from eventcap.data.text import END

ORDERS = 4
EMPTY, UNLISTED = range(2)  # the ids before those of the listed phrases


def frequent_phrases(
    sentences: Iterable[Sequence[int]], skipped: set[int], most: int
) -> list[list[int]]:
    """The `most` commonest that occur twice or more, each after its prefix."""
    counts = Counter(
        tuple(tokens[first : first + order])
        for tokens in sentences
        for order in range(1, ORDERS + 1)
        for first in range(len(tokens) - order + 1)
    )
    kept = [phrase for phrase, count in counts.items() if count > 1 and skipped.isdisjoint(phrase)]
    return [list(phrase) for phrase in sorted(kept, key=lambda p: (-counts[p], len(p), p))[:most]]


class Phrases(nn.Module):
    keys: Tensor
    ids: Tensor
    orders: Tensor
    frequencies: Tensor  # the share of sentences that hold each
    repeats: Tensor  # the chance that a sentence that has said it says it again

    def __init__(self, phrases: Sequence[Sequence[int]], words: int) -> None:
        super().__init__()
        self.words = words
        ids = {(): EMPTY} | {tuple(p): number for number, p in enumerate(phrases, UNLISTED + 1)}
        edges = [(ids.get(p[:-1], UNLISTED) * words + p[-1], i) for p, i in ids.items() if p]
        table = torch.tensor([*sorted(edges), (torch.iinfo(torch.int64).max, UNLISTED)])
        self.register_buffer("keys", table[:, 0].contiguous(), persistent=False)
        self.register_buffer("ids", table[:, 1].contiguous(), persistent=False)
        self.register_buffer("orders", torch.tensor([0, 0, *map(len, phrases)]), persistent=False)
        self.register_buffer("frequencies", torch.zeros(len(self)))
        self.register_buffer("repeats", torch.zeros(len(self)))

    def __len__(self) -> int:
        return len(self.orders)

    def extend(self, endings: Tensor, tokens: Tensor) -> Tensor:
        """From the phrases (...,ORDERS) that end a text, those that end it after one more token."""
        prefixes = nn.functional.pad(endings[..., :-1], (1, 0), value=EMPTY)
        keys = prefixes * self.words + tokens[..., None]
        places = torch.searchsorted(self.keys, keys)
        return torch.where(self.keys[places] == keys, self.ids[places], UNLISTED)

    def fit(self, sentences: Sequence[Sequence[int]]) -> Tensor:
        """Count the phrases, and give each distinct pair (2,...) of a sentence and one in it."""
        tokens = torch.tensor([token for sentence in sentences for token in (*sentence, END)])
        owners = torch.repeat_interleave(torch.tensor([len(s) + 1 for s in sentences]))
        found = self.find(tokens[None])[0]
        pairs, counts = (owners[:, None] * len(self) + found)[found > UNLISTED].unique(
            return_counts=True
        )
        holders = (pairs % len(self)).bincount(minlength=len(self))
        uses = (pairs % len(self)).bincount(counts.float(), len(self))
        self.frequencies.copy_(holders / len(sentences))
        self.repeats.copy_(1 - holders / uses.clamp(min=1))
        return torch.stack([pairs // len(self), pairs % len(self)])

    def find(self, tokens: Tensor) -> Tensor:
        """B,L -> B,L,ORDERS: the phrases that end at each token."""
        found = tokens.new_full((*tokens.shape, ORDERS), UNLISTED)
        for _ in range(ORDERS):  # each pass reaches one word further back
            found = self.extend(nn.functional.pad(found, (0, 0, 1, -1), value=UNLISTED), tokens)
        return found
