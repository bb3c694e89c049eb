"""A table, apart from its format; and its Markdown, CSV and LaTeX, in which text stays text."""

import re
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from eventcap.core.files import write_text

TEMPLATES = Path(__file__).with_name("templates")

# Brackets and a star would be read as arguments of the line break before them.
_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {sign: "{" + sign + "}" for sign in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar\allowbreak{}"}
    | {"±": r"$\pm$", "−": "$-$", "–": "--", "“": "``", "”": "''"}
)

# Markdown has one line of headings. Each of these words gets a letter, and a place in the legend.
_SHORT = {
    "GT proposals": ("GT", "true segments"),
    "Learned proposals": ("L", "learned proposals"),
    "Selected events": ("E", "selected events"),
    "Video to paragraph": ("V→P", "video to paragraph"),
    "Paragraph to video": ("P→V", "paragraph to video"),
    "BLEU-": ("B", "BLEU"),
    "METEOR": ("M", "METEOR"),
    "ROUGE-L": ("R", "ROUGE-L"),
    "CIDEr": ("C", "CIDEr"),
}


@dataclass(frozen=True)
class Cell:
    text: str = "–"
    spread: str = ""  # an interval or a deviation
    strong: bool = False


@dataclass(frozen=True)
class Block:
    """`cells` has a label for each row, and a group and a heading for each column."""

    kind: str
    heading: str
    cells: pd.DataFrame
    notes: list[str] = field(default_factory=list)

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each run of columns under one heading, and its length."""
        return [(name, len(list(run))) for name, run in groupby(g for g, _ in self.cells.columns)]

    @property
    def lines(self) -> list[tuple[str, list[Cell]]]:
        return list(zip(self.cells.index, self.cells.to_numpy().tolist(), strict=True))


@dataclass(frozen=True)
class Sheet:
    """`records` holds the figures of `blocks` as numbers."""

    name: str
    title: str
    blocks: list[Block]
    records: pd.DataFrame

    def write(self, folder: Path) -> None:
        for suffix, text in {"md": self.markdown(), "csv": self.csv(), "tex": self.latex()}.items():
            write_text(folder / f"{self.name}.{suffix}", text)

    def markdown(self) -> str:
        parts = [f"### {_markdown(self.title)}"]
        headings, legend = self._one_line_headings()
        parts.append(legend)
        for block in self.blocks:
            cells = block.cells.map(_markdown_cell).rename(index=_markdown)
            cells.columns = [_markdown(headings[column]) for column in block.cells.columns]
            alignment = ["left"] + ["right"] * len(cells.columns)
            parts += [
                f"**{_markdown(block.heading)}**",
                cells.to_markdown(disable_numparse=True, colalign=alignment),
                "\n".join(f"- {_markdown(note)}" for note in block.notes),
            ]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _one_line_headings(self) -> tuple[dict[tuple[str, str], str], str]:
        """A heading for each column, and the legend of their abbreviations."""
        columns = [column for block in self.blocks for column in block.cells.columns]
        if self.blocks[0].kind == "ablation":
            return {column: ".".join(column) for column in columns}, ""
        if len({group for group, _ in columns}) == 1:
            return {column: column[1] for column in columns}, ""
        headings, words = {column: " ".join(column) for column in columns}, "|".join(_SHORT)
        used = [_SHORT[word] for word in _SHORT if any(word in h for h in headings.values())]
        legend = "; ".join(f"{letter}: {meaning}" for letter, meaning in used)
        short = {c: re.sub(words, lambda word: _SHORT[word[0]][0], h) for c, h in headings.items()}
        return short, legend and f"{legend}."

    def csv(self) -> str:
        records = self.records.map(_inert).rename(columns=_inert)
        return records.to_csv(index=False, float_format="%.4f", lineterminator="\n")

    def latex(self) -> str:
        environment = Environment(
            block_start_string="<%",
            block_end_string="%>",
            variable_start_string="<<",
            variable_end_string=">>",
            loader=FileSystemLoader(TEMPLATES),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            finalize=lambda value: _one_line(str(value)).translate(_LATEX),
        )
        return environment.get_template("table.tex.j2").render(sheet=self)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _markdown(text: str) -> str:
    # An underscore inside a word is plain text already.
    return re.sub(r"[\\`*\[\]<>|&$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))


def _markdown_cell(cell: Cell) -> str:
    return f"{f'**{cell.text}**' if cell.strong else cell.text} {cell.spread}".strip()


def _inert(value: object) -> object:
    """A spreadsheet takes text that starts with one of these signs for a formula."""
    if not isinstance(value, str):
        return value
    text = _one_line(value)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
