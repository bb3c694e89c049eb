"""Users' text without what editors and exports leave in it."""

import re

# Byte order marks of joined files, soft hyphens, and the direction marks around Arabic subtitles
# and the paths that Windows copies. The joiners stay: Persian and Hindi are spelt with them.
_INVISIBLE = re.compile("[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")


def visible(text: str) -> str:
    return text if text.isascii() else _INVISIBLE.sub("", text)


def tidied(text: str) -> str:
    """On one line, with single spaces."""
    return " ".join((text if text.isprintable() else _CONTROLS.sub(" ", visible(text))).split())
