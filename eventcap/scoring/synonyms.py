"""METEOR's WordNet dictionary, cut down to the sentences at hand.

Half of an alignment's time goes on comparing two words' synsets, though the jar only asks whether
they share one. So it gives the same alignments with any smaller sets that meet when these do.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from zipfile import ZipFile

from eventcap.scoring.java import coco_file

# The jar looks a word up under each of these changes of its ending. The first is none.
_ENDINGS = [
    *[("", ""), ("s", ""), ("es", ""), ("ies", "y"), ("men", "man")],
    *[(old, new) for old in ("ed", "ing", "er", "est") for new in ("", "e")],
]


def write_synonyms(sentences: Sequence[str], folder: Path) -> None:
    """Write into `folder` a dictionary for `sentences`, which METEOR has normalised."""
    synsets, inflections = _wordnet()
    words = {word for sentence in sentences for word in sentence.split(" ")}
    irregular = [(base, forms) for base, forms in inflections if words & set(forms.split())]
    bases = {w.removesuffix(old) + new for old, new in _ENDINGS for w in words if w.endswith(old)}
    members = defaultdict(list)
    for lemma in sorted(bases.union(base for base, _ in irregular) & synsets.keys()):
        for synset in synsets[lemma].split():
            members[synset].append(lemma)

    kept: dict[str, set[str]] = defaultdict(set)
    for synset in sorted(members, key=lambda synset: -len(members[synset])):
        # A synset adds nothing if its members already share another.
        if not set.intersection(*(kept[lemma] for lemma in members[synset])):
            for lemma in members[synset]:
                kept[lemma].add(synset)
    _write(folder / "english.synsets", ((lemma, " ".join(own)) for lemma, own in kept.items()))
    _write(folder / "english.exceptions", irregular)
    _write(folder / "english.relations", ())  # loaded, but never used


@cache
def _wordnet() -> tuple[dict[str, str], list[tuple[str, str]]]:
    """Each lemma's synsets, and each base's irregular forms. An entry is two lines."""
    with ZipFile(coco_file("meteor/meteor-1.5.jar")) as jar:
        files = [jar.read(f"synonym/english.{name}") for name in ("synsets", "exceptions")]
    lines = [file.decode().splitlines() for file in files]
    synsets, inflections = (zip(own[::2], own[1::2], strict=True) for own in lines)
    return dict(synsets), list(inflections)


def _write(path: Path, entries: Iterable[tuple[str, str]]) -> None:
    path.write_bytes("".join(f"{key}\n{values}\n" for key, values in entries).encode())
