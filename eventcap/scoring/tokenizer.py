"""The challenge's tokenisation: blank what is not ASCII, then Stanford's PTB tokenizer."""

import re
from collections.abc import Iterable, Sequence

from pycocoevalcap.tokenizer.ptbtokenizer import PUNCTUATIONS, STANFORD_CORENLP_3_4_1_JAR

from eventcap.scoring.java import coco_file, rewrite_lines

# The official script blanks only "\n" of the line breaks; the others shift all later sentences.
_BLANKED = re.compile(r"[^\x00-\x7f]|[\n\r\v\f]")
_DROPPED = frozenset(PUNCTUATIONS)


def tokenize(sentences: Sequence[str]) -> list[str]:
    """Each sentence as lower-case tokens without punctuation, joined by spaces."""
    jar = coco_file(f"tokenizer/{STANFORD_CORENLP_3_4_1_JAR}")
    program = ["-cp", jar, "edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"]
    lines = [line for sentence in sentences for line in _with_next_line(sentence)]
    return [
        " ".join(token for token in line.rstrip().split(" ") if token not in _DROPPED)
        for line in rewrite_lines(program, lines)[::2]
    ]


def _with_next_line(sentence: str) -> tuple[str, str]:
    """Whether a last "T." keeps its dot depends on the next line. So that no sentence's tokens
    depend on another's, each is followed by the commonest start of a caption, in its own case."""
    return _BLANKED.sub(" ", sentence), "a man" if sentence.islower() else "A man"


class Sentences:
    """Tokenises each sentence once. `ids[sentence]` is the place of its tokens in `texts`."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = {}
        self.texts: list[str] = []
        self._text_ids: dict[str, int] = {}

    def add(self, sentences: Iterable[str]) -> None:
        new = [sentence for sentence in dict.fromkeys(sentences) if sentence not in self.ids]
        for sentence, text in zip(new, tokenize(new), strict=True):
            if text not in self._text_ids:
                self._text_ids[text] = len(self.texts)
                self.texts.append(text)
            self.ids[sentence] = self._text_ids[text]
