"""Times as people and spreadsheets write them: 62.5, 62,5, 1:02.5, 0:01:02,500."""

import re
import unicodedata
from collections.abc import Iterable

from eventcap.core.limits import MAX_SECONDS, MAX_TIME

_CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,5}):([0-5]\d)(?:[.,](\d{1,20}))?", re.ASCII)
_PLAIN = re.compile(r"[-+]?(?=[.,]?\d)\d{0,20}(?:([.,])\d{0,30})?(?:[eE][-+]?\d{1,3})?", re.ASCII)
_GROUPED = re.compile(r"[1-9]\d{0,2}([., '])\d{3}(?:(?!\1)([.,])\d{1,30})?", re.ASCII)


class TimeReader:
    """Reads the times of one file. Its plainer `cells` show what 1,250 or 1.250 means in it."""

    def __init__(self, cells: Iterable[str]) -> None:
        self._decimal_marks = set()
        for text in map(_normal, cells):
            if grouped := _GROUPED.fullmatch(text):
                self._decimal_marks.add(grouped[2])
            elif plain := _PLAIN.fullmatch(text):
                self._decimal_marks.add(plain[1])
        self._decimal_marks.discard(None)

    def seconds(self, cell: str) -> float:
        """A ValueError says what is wrong with the cell."""
        text = _normal(cell)
        if clock := _CLOCK.fullmatch(text):
            if (value := clock_seconds(*clock.groups())) > MAX_SECONDS and text.endswith(":00"):
                raise ValueError("is over a day; a spreadsheet saves 25:30 as 25:30:00")
            return value
        if grouped := _GROUPED.fullmatch(text):
            mark = grouped[1]
            if grouped[2] or mark not in ".,":
                text = text.replace(mark, "")
            elif (self._decimal_marks or {"."}) != {mark}:
                whole, decimal = text.replace(mark, ""), text.replace(mark, ".")
                raise ValueError(
                    f"could be {whole} s or {decimal} s; write it as {decimal}0 or {whole}"
                )
        if not _PLAIN.fullmatch(text):
            raise ValueError("is not a time; write seconds, such as 62.5, or 0:01:02.5")
        if abs(value := float(text.replace(",", "."))) > MAX_TIME:
            raise ValueError(f"is over the limit of {MAX_TIME:g} s")
        return value


def is_time(cell: str) -> bool:
    return any(form.fullmatch(_normal(cell)) for form in (_CLOCK, _PLAIN, _GROUPED))


def clock_seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    """Through decimal digits, so that 1:02.1 is exactly the float 62.1."""
    return float(f"{int(hours or 0) * 3600 + int(minutes) * 60 + int(seconds)}.{fraction or 0}")


def _normal(cell: str) -> str:
    """Full-width digits and no-break spaces as ASCII, and no unit."""
    return unicodedata.normalize("NFKC", cell).replace("−", "-").removesuffix("s").strip()
