"""Where `eventcap caption` writes, settled before the work starts and never over a user's file."""

import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from eventcap.core.errors import EventcapError
from eventcap.core.files import write_text
from eventcap.data.submission import captions_json
from eventcap.inference.items import Item, OnError
from eventcap.outputs.subtitles import srt, webvtt

FORMATS = ("json", "vtt", "srt", "html")
DEFAULT_FOLDER = Path("captions")
_SUBTITLES = {"vtt": webvtt, "srt": srt}


class Destination:
    """`output` is a file if it ends in a format's suffix, else a folder.

    `sources` are the inputs, and `data` the folders of the model, the features and any
    subtitles that are read.
    """

    def __init__(
        self,
        items: Sequence[Item],
        form: str | None,
        output: Path | None,
        sources: Sequence[Path],
        force: bool,
        data: Sequence[Path] = (),
    ) -> None:
        suffix = output.suffix.lower() if output and not output.is_dir() else ""
        is_file = suffix[1:] in FORMATS
        self.form = form or (suffix[1:] if is_file else "json")
        self._force, self._sources = force, set(map(_real, sources))
        self._data = set(map(_real, data))
        self._videos = {_real(item.path) for item in items if item.path}
        if is_file and suffix[1:] != self.form:
            raise EventcapError(f"{output}: the name does not fit --format {self.form}")
        if output and not is_file and (output.is_file() or re.fullmatch(r"\.[a-z]\w{1,3}", suffix)):
            raise EventcapError(f"{output}: -o takes a folder, or a file ending in .{self.form}")

        folder = output or DEFAULT_FOLDER
        alone = len(items) == 1 and items[0].path in sources
        self._files: dict[str, Path | None]
        if not output and (self.form == "json" or (self.form in _SUBTITLES and alone)):
            self._files = dict.fromkeys(item.id for item in items)
        elif self.form not in _SUBTITLES:
            name = "index.html" if self.form == "html" else "captions.json"
            self._files = dict.fromkeys((i.id for i in items), output if is_file else folder / name)
        elif not is_file:
            self._files = dict(_one_file_each(items, folder, self.form))
        elif len(items) > 1:
            raise EventcapError(f"{output}: {len(items)} videos need a file each; give -o a folder")
        else:
            self._files = {item.id: output for item in items}
        for path in filter(None, dict.fromkeys(self._files.values())):
            self.claim(path)

    def claim(self, path: Path) -> Path:
        """`path`, if it may be written."""
        if os.path.lexists(path):
            real = _real(path)
            data = self.form != "html" and not self._data.isdisjoint(real.parents)
            if real in self._sources or real in self._videos or data:
                raise EventcapError(f"{path}: is among the inputs; choose another -o")
            if not path.is_file():
                raise EventcapError(f"{path}: exists, and is not a file; choose another -o")
            if path.stat().st_size and not self._force:
                raise EventcapError(
                    f"{path}: exists; choose another -o, or replace it with --force"
                )
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError):
            raise EventcapError(f"{path.parent}: not a folder; choose another -o") from None
        if not os.access(path.parent, os.W_OK):
            raise EventcapError(f"{path.parent}: cannot be written to; choose another -o")
        return path

    def write(self, items: Iterable[Item], model: str, on_error: OnError) -> list[Path]:
        """Write captioned items, subtitles as they come, and return the files written."""
        if self.form in _SUBTITLES:
            to_text = _SUBTITLES[self.form]
            files = [self._put(self._files[item.id], to_text(item.events)) for item in items]
            return [file for file in files if file]
        if not (done := list(items)):
            return []
        file = self._files[done[0].id]
        if file and self.form == "html":
            from eventcap.outputs.page import render_page

            text = render_page(done, model, file, self.claim, on_error)
        else:
            text = captions_json({item.id: item.events for item in done})
        return [file] if self._put(file, text) and file else []

    def _put(self, file: Path | None, text: str) -> Path | None:
        if file:
            write_text(self.claim(file), text)  # again: it may have appeared during the work
        else:
            sys.stdout.buffer.write(text.encode())
            sys.stdout.flush()
        return file


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, it survives a loop of links


def _one_file_each(items: Sequence[Item], folder: Path, form: str) -> list[tuple[str, Path]]:
    names = [re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", item.id) + f".{form}" for item in items]
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise EventcapError(
                f"{folder / name}: {count} videos would share it; caption them apart"
            )
    return [(item.id, folder / name) for item, name in zip(items, names, strict=True)]
