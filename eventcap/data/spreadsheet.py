"""Annotations as CSV or TSV, an event a row, in the forms that spreadsheets save."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from eventcap.core.errors import EventcapError, printable, some
from eventcap.core.files import read_text
from eventcap.core.limits import MAX_EVENTS, MAX_SENTENCE_CHARACTERS
from eventcap.data.tidy import tidied
from eventcap.data.times import TimeReader, is_time
from eventcap.data.video import UNMEASURED, VIDEO_SUFFIXES, Event, Video, video_ids

# Excel saves "Unicode text" and "tab delimited" as .txt.
SPREADSHEET_SUFFIXES = frozenset({".csv", ".tsv", ".txt"})

_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_HEADER_CHARACTERS = 2 * MAX_SENTENCE_CHARACTERS
# Headings, by their letters alone. One that names frames or milliseconds must match none.
_UNIT = r"(time|timestamp)?(in)?(s|secs?|seconds|h*mm+ss(ms|mmm|sss)?)?"
_HEADINGS = {
    "video": r"(video|vid|clip|movie|youtube|file)(file)?(id|name|path)?|path",
    "start": rf"(time|t)?(start|begin|from|in|onset){_UNIT}",
    "end": rf"(time|t)?(end|stop|finish|to|out|offset){_UNIT}",
    "sentence": r"(event)?(sentence|caption|description|text|label|annotation|narration)s?|event",
    "video_duration": rf"video(duration|length){_UNIT}",
    "split": r"split|subset|set",
}
_SUBSETS = dict.fromkeys(["train", "training"], "training") | dict.fromkeys(
    ["val", "valid", "validation", "dev"], "validation"
)
_USUAL_ORDER = {"video": 0, "start": 1, "end": 2, "sentence": 3}
_ERROR_CELL = re.compile(r"#(NAME\?|REF!|VALUE!|N/A|ERROR!)")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")
# Google Sheets quotes no cell of a TSV file. One such as `"Stop," he says` shows that.
_BARE_QUOTE = re.compile(r'(?<![^\t\n])"[^"\\\t\n]+" *[^"\s]')
_CSV_QUOTE = re.compile(r'""|(?<![^\t\n])"[^"\t\n]*"\t')


class _Header(NamedTuple):
    separator: str
    line: int  # 0 if the file has none
    cells: list[str]
    columns: dict[str, int]


class _Row(NamedTuple):
    where: str
    video: str
    start: str = ""
    end: str = ""
    sentence: str = ""
    video_duration: str = ""
    split: str = ""


def read_spreadsheet(path: Path, subset: str) -> list[Video]:
    """Without start and end columns, the videos have paragraphs alone."""
    file = _opened(path)
    header = _find_header(file, path)
    file.seek(0)
    rows = list(_rows(file, header, path))
    times = TimeReader({cell for r in rows for cell in (r.start, r.end, r.video_duration)})
    ids = _ids([row.video for row in rows])
    grouped = defaultdict(list)
    for row in _of_subset(rows, subset):
        grouped[ids[row.video]].append(row)
    return [_video(key, own, times, "start" in header.columns) for key, own in grouped.items()]


def is_table(path: Path) -> bool:
    """Whether it begins as a table of sentences does, whatever faults its rows have."""
    file = _opened(path)
    try:
        return "sentence" in _find_header(file, path).columns
    except EventcapError:
        return False


def _opened(path: Path) -> io.StringIO:
    return io.StringIO(unicodedata.normalize("NFC", read_text(path)), newline=None)


def _of_subset(rows: Sequence[_Row], subset: str) -> Sequence[_Row]:
    """A split column counts where it sets training rows apart from others."""
    subsets = [_SUBSETS.get(row.split.lower()) for row in rows]
    if "training" not in subsets or len(set(subsets)) == 1:
        return rows
    for row in rows:
        if row.split.lower() not in (*_SUBSETS, "test", "testing"):
            raise EventcapError(
                f"{row.where}: the split {row.split!r:.40} is not train, val or test"
            )
    if subset not in subsets:
        raise EventcapError(f"{rows[0].where}: the split column names no video for {subset}")
    return [row for row, own in zip(rows, subsets, strict=True) if own == subset]


def _find_header(file: io.StringIO, path: Path) -> _Header:
    """The line, and the separator, that give the most known headings."""
    found = []
    for number, line in enumerate(islice(file, _TITLE_LINES), 1):
        for separator in _SEPARATORS:
            with suppress(csv.Error):
                fields = next(
                    csv.reader(
                        [line[:_HEADER_CHARACTERS]], delimiter=separator, skipinitialspace=True
                    )
                )
                cells = list(map(tidied, fields))
                found.append(_Header(separator, number, cells, _columns(cells)))
    filled = [header for header in found if any(header.cells)]
    if not filled:
        raise EventcapError(f"{path}: the file is empty, or not a table")
    for first in (header for header in filled if header.line == filled[0].line):
        if len(first.cells) == 4 and all(map(is_time, first.cells[1:3])):
            return _Header(first.separator, 0, list(_USUAL_ORDER), _USUAL_ORDER)
    header = max(filled, key=lambda header: (len(header.columns), sum(map(bool, header.cells))))
    names = [cell for cell in header.cells if cell]
    # Beside an unknown column, missing times are more likely misnamed than absent.
    untimed = len(names) == len(header.columns) and not {"start", "end"} & header.columns.keys()
    needed = ["video"] if untimed else _USUAL_ORDER
    if missing := [name for name in needed if name not in header.columns]:
        raise EventcapError(
            f"{path}: line {header.line}: no {' or '.join(missing)} column among {some(names, 8)}; "
            "name the columns video, start, end (in seconds or h:mm:ss) and sentence"
        )
    for name in header.columns:
        rivals = [cell for cell in names if _means(name, cell)]
        if len(rivals) > 1 and [_letters(cell) for cell in rivals].count(name) != 1:
            raise EventcapError(
                f"{path}: line {header.line}: {some(rivals)} could each be the {name}; "
                f"rename the right one to {name}"
            )
    return header


def _columns(cells: Sequence[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for column, cell in enumerate(cells[:200]):
        for name in _HEADINGS:
            if _letters(cell) == name or (name not in columns and _means(name, cell)):
                columns[name] = column
    return columns


def _means(name: str, heading: str) -> bool:
    return bool(re.fullmatch(_HEADINGS[name], _letters(heading)))


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading[:100].lower())


def _rows(file: io.StringIO, header: _Header, path: Path) -> Iterator[_Row]:
    width = max(column for column, cell in enumerate(header.cells) if cell) + 1
    least = max(c for name, c in header.columns.items() if name in _USUAL_ORDER) + 1
    unquoted = header.separator == "\t" and _is_unquoted(file.getvalue(), header)
    reader = csv.reader(
        islice(file, header.line, None),
        delimiter=header.separator,
        quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    counts = Counter[str]()
    while True:
        where = f"{path}: line {header.line + reader.line_num + 1}"
        try:
            fields = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise EventcapError(
                f"{where}: a stray or unclosed quotation mark, or a cell over the limit ({error})"
            ) from None
        if any(_is_row(line, header) for field in fields for line in field.split("\n")[1:]):
            raise EventcapError(f"{where}: a quotation mark opens here, and takes in the next row")
        cells = list(map(tidied, fields))
        if not any(cells) or cells == header.cells:  # joined files repeat their header
            continue
        if any(cells[width:]):
            raise EventcapError(
                f"{where}: more cells than the {width} headings; put a cell that holds "
                f"{header.separator!r} in quotation marks"
            )
        if len(cells) < least:
            raise EventcapError(f"{where}: {cells[0]!r:.40} has {len(cells)} of {least} cells")
        row = _Row(where, **{n: "".join(cells[c : c + 1]) for n, c in header.columns.items()})
        if row.video or row.start or row.end or row.sentence:  # not just a number or a tick box
            _require_intact(row)
            counts[row.video] += 1
            _require_few(counts[row.video], row)
            yield row


def _is_unquoted(text: str, header: _Header) -> bool:
    rows = text.split("\n", header.line)[-1]
    return bool(_BARE_QUOTE.search(rows)) and not _CSV_QUOTE.search(rows)


def _require_intact(row: _Row) -> None:
    if not row.video:
        fault = "names no video; give each row one, or delete the row"
    elif _ERROR_CELL.fullmatch(row.video) or _ERROR_CELL.fullmatch(row.sentence):
        fault = "the spreadsheet saved an error, such as #NAME?, as text"
    elif _ROUNDED_ID.fullmatch(row.video):
        fault = f"the id was rounded to {row.video:.40}; format it as text"
    elif "???" in row.sentence and not any(map(str.isalpha, row.sentence)):
        fault = "the sentence is all question marks; Excel keeps every script only in CSV UTF-8"
    elif len(row.sentence) > MAX_SENTENCE_CHARACTERS:
        fault = f"over the limit of {MAX_SENTENCE_CHARACTERS} characters"
    else:
        return
    raise EventcapError(f"{row.where}: {fault}")


def _is_row(line: str, header: _Header) -> bool:
    cells = dict(enumerate(line.split(header.separator)))
    return all(is_time(cells.get(header.columns.get(name, -1), "")) for name in ("start", "end"))


def _require_few(count: int, row: _Row) -> None:
    if count > MAX_EVENTS:
        raise EventcapError(
            f"{row.where}: {printable(row.video)} has more than the limit of {MAX_EVENTS} events"
        )


def _ids(names: Sequence[str]) -> dict[str, str]:
    """A file's name or path becomes the id that `eventcap caption` gives that file."""
    paths = {name: PurePosixPath(name.replace("\\", "/")) for name in dict.fromkeys(names)}
    files = list(dict.fromkeys(p for p in paths.values() if p.suffix.lower() in VIDEO_SUFFIXES))
    ids = dict(zip(files, video_ids(files), strict=True))
    return {name: ids.get(path, name) for name, path in paths.items()}


def _video(video_id: str, rows: Sequence[_Row], times: TimeReader, timed: bool) -> Video:
    def seconds(row: _Row, column: str) -> float:
        cell = getattr(row, column)
        try:
            return times.seconds(cell)
        except ValueError as error:
            raise EventcapError(f"{row.where}: the {column} {cell!r:.40} {error}") from None

    where = f"{rows[0].where}: {printable(video_id)}"
    durations = {seconds(row, "video_duration") for row in rows if row.video_duration}
    if len(durations) > 1 or min(durations, default=1) <= 0:
        raise EventcapError(f"{where} needs one video_duration, above zero")
    told = [row for row in rows if row.start or row.end or row.sentence]
    _require_few(len(told), rows[-1])  # under several spellings of its name
    events = [Event(seconds(r, "start"), seconds(r, "end"), r.sentence) for r in told if timed]
    if told and not any(row.sentence for row in told):
        raise EventcapError(f"{where} has times but no sentence; if it is a total, delete the row")
    duration = max(durations, default=UNMEASURED)
    return Video(video_id, duration, tuple(events), tuple(row.sentence for row in told))
