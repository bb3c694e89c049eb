"""METEOR's paraphrase table, cut down to the sentences at hand.

Building a trie of the table's five million entries is nearly all of METEOR's start-up and memory.
An entry can match only if both of its phrases occur, so the jar gives the same alignments with
those entries alone, in their order. Phrases are compared by 64-bit hashes, in bulk.
"""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from eventcap.core.files import atomic
from eventcap.scoring.java import coco_file

Hashes = NDArray[np.uint64]

MAX_PHRASE_WORDS = 7
_BLOCK_BYTES = 2**21
_BLOCK_SENTENCES = 5000
_SIEVE_BITS = 25
_ODD = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([256**count - 1 for count in range(9)], dtype=np.uint64)


class Paraphrases:
    def __init__(self, table: Path) -> None:
        self._phrases, self._paraphrases = _cached_hashes(table)
        self._known = _Sieve(self._phrases, self._paraphrases)

    def write_for(self, sentences: Sequence[str], path: Path) -> None:
        """Write the entries that can match among `sentences`, which METEOR has normalised."""
        found = self._phrases_in(sentences)
        sieve = _Sieve(np.fromiter(found, np.uint64, len(found)))
        rows = np.flatnonzero(sieve.may_hold(self._phrases))
        rows = rows[sieve.may_hold(self._paraphrases[rows])]
        entries = zip(self._phrases[rows].tolist(), self._paraphrases[rows].tolist(), strict=True)
        # An entry's first line is a probability, which METEOR does not read.
        table = [
            b"1\n%b\n%b\n" % (found[a], found[b]) for a, b in entries if a in found and b in found
        ]
        path.write_bytes(gzip.compress(b"".join(table), compresslevel=0))

    def _phrases_in(self, sentences: Sequence[str]) -> dict[int, bytes]:
        found: dict[int, bytes] = {}
        for first in range(0, len(sentences), _BLOCK_SENTENCES):
            # Runs of words across two sentences only add entries that never match.
            text = (" ".join(sentences[first : first + _BLOCK_SENTENCES]) + " ").encode()
            starts, ends = _split(text, " ")
            for more in range(min(MAX_PHRASE_WORDS, len(starts))):
                hashes = _hash(text, starts[: len(starts) - more], ends[more:])
                runs = np.flatnonzero(self._known.may_hold(hashes))
                keys, places = np.unique(hashes[runs], return_index=True)
                bounds = starts[runs[places]].tolist(), ends[runs[places] + more].tolist()
                for key, start, end in zip(keys.tolist(), *bounds, strict=True):
                    found[key] = text[start:end]
        return found


@cache
def english_paraphrases() -> Paraphrases:
    return Paraphrases(coco_file("meteor/data/paraphrase-en.gz"))


class _Sieve:
    """A set of hashes that answers fast, and now and then wrongly says yes."""

    def __init__(self, *groups: Hashes) -> None:
        self._marks = np.zeros(2**_SIEVE_BITS, dtype=bool)
        for hashes in groups:
            self._marks[self._slots(hashes)] = True

    def may_hold(self, hashes: Hashes) -> NDArray[np.bool_]:
        return self._marks[self._slots(hashes)]

    @staticmethod
    def _slots(hashes: Hashes) -> NDArray[np.int64]:
        return (hashes >> np.uint64(64 - _SIEVE_BITS)).view(np.int64)


def _cached_hashes(table: Path) -> Hashes:
    """The table's hashes, kept in the user's cache folder if that can be written."""
    # Named after the table and this code, so that a change to either cannot meet old hashes.
    key = zlib.crc32(Path(__file__).read_bytes(), zlib.crc32(table.read_bytes()))
    path = user_cache_path("eventcap") / f"paraphrases-{key:08x}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as saved:
        return saved["hashes"]
    hashes = np.concatenate(list(_hash_entries(table)), axis=1)
    with suppress(OSError), atomic(path) as scratch:
        np.savez(scratch, hashes=hashes)
    return hashes


def _hash_entries(path: Path) -> Iterator[Hashes]:
    """(2, entries) hashes, a block at a time. An entry is three lines; the last two are phrases."""
    rest = b""
    with gzip.open(path) as file:
        while block := file.read(_BLOCK_BYTES):
            text = rest + block
            starts, ends = _split(text, "\n")
            whole = len(ends) // 3 * 3
            yield np.stack([_hash(text, starts[i:whole:3], ends[i:whole:3]) for i in (1, 2)])
            rest = text[ends[whole - 1] + 1 :] if whole else text


def _split(text: bytes, terminator: str) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    ends = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(terminator))
    return np.concatenate([[0], ends + 1])[:-1], ends


def _hash(text: bytes, starts: NDArray[np.intp], ends: NDArray[np.intp]) -> Hashes:
    """A hash of each `text[start:end]`, taking eight bytes at a step."""
    eights = np.ndarray(len(text), "<u8", text + bytes(8), strides=(1,))

    def from_here(starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> Hashes:
        hashes = eights[starts] & _FIRST_BYTES[np.minimum(lengths, 8)]
        if len(longer := np.flatnonzero(lengths > 8)):
            hashes[longer] ^= from_here(starts[longer] + 8, lengths[longer] - 8)
        hashes *= _ODD
        hashes ^= hashes >> np.uint64(32)
        return hashes * _ODD

    # No phrase of the table comes near this length, so what lies past it cannot matter.
    return from_here(starts, np.minimum(ends - starts, 256))
