"""The official text metrics blank all that is not ASCII. These say when that matters."""

from collections import Counter
from collections.abc import Iterable

from eventcap.data.video import Video

NOTABLE_SHARE = 0.01


def non_ascii_share(sentences: Iterable[str]) -> float:
    """Of their letters."""
    text = "".join(sentences)
    letters = {} if text.isascii() else {c: n for c, n in Counter(text).items() if c.isalpha()}
    lost = sum(count for letter, count in letters.items() if not letter.isascii())
    return lost / max(1, sum(letters.values()))


def script_notes(side: str, sentences: Iterable[str]) -> list[str]:
    share = non_ascii_share(sentences)
    note = (
        f"{share:.0%} of the letters in the {side} are not ASCII. "
        "The official BLEU, METEOR, ROUGE-L, CIDEr and SODA_c blank them; chrf does not."
    )
    return [note] if share > NOTABLE_SHARE else []


def reference_notes(references: Iterable[Iterable[Video]]) -> list[str]:
    events = (event for videos in references for video in videos for event in video.events)
    return script_notes("references", (event.sentence for event in events))


def script_mark(references: Iterable[Iterable[Video]]) -> dict[str, str]:
    """For a file of headline figures, short enough for a column of `dvc metrics show`."""
    return {"warning": "text metrics blank non-ASCII"} if reference_notes(references) else {}
