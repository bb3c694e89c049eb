"""Sentences to tokens and back, in any script."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import regex

PAD, UNKNOWN, START, END = range(4)
_SPECIAL = ("<pad>", "<unk>", "<s>", "</s>")

_WIDE = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_UNSPACED = rf"{_WIDE}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}"
_WIDE_SIGNS = "。、，！？；：（）「」『』《》"
_LETTER = rf"[\w--[{_UNSPACED}]]"
# French and Italian drop a letter before a vowel, as in l'eau.
_ELIDED = r"(?<!' ?)\b(?:[cdjlmnst]|\w*qu|un|(?:da|de|ne|su)ll)"
_VOWEL = "[aeiouyhàâæéèêîïìôòœùû]"
_CLITIC = r"(?:n't|'(?:s|re|ve|ll|d|m))\b"
# As spaCy splits English: clitics and punctuation apart, decimals whole. Scripts that are
# written without spaces go character by character.
_TOKEN = regex.compile(
    rf"(?V1)\d+(?:[.,:]\d+)+|{_LETTER}+?(?=n't\b)|(?<=\w){_CLITIC}|{_LETTER}+|(?!\s)\X"
)
_NEEDLESS_SPACE = regex.compile(
    rf" (?=[.,;:!?%)\]/\-…،؛؟٫।॥{_WIDE_SIGNS}]|{_CLITIC})|(?<=[(\[/\-¿¡٫{_WIDE_SIGNS}]) "
    rf"|(?<=[{_UNSPACED}]) (?=[{_UNSPACED}])|(?<=[{_WIDE}]) (?!\pL)|(?<!\pL) (?=[{_WIDE}])"
    rf"| (?=' {_VOWEL})(?<={_ELIDED} )|(?<={_ELIDED} ') (?={_VOWEL})"
)


def tokenize(sentence: str) -> list[str]:
    return _TOKEN.findall(unicodedata.normalize("NFC", sentence).lower().replace("’", "'"))


def detokenize(tokens: Sequence[str]) -> str:
    sentence = _NEEDLESS_SPACE.sub("", " ".join(tokens))
    # Not `upper`, which would change Georgian, a script without capitals.
    return sentence[:1].title() + sentence[1:]


class Vocabulary:
    """Ids for `words`, after the four special tokens."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self.tokens = [*_SPECIAL, *words]
        self._ids = {token: index for index, token in enumerate(self.tokens)}

    @classmethod
    def fit(cls, sentences: Iterable[str], min_count: int = 1) -> "Vocabulary":
        counts = Counter(token for sentence in sentences for token in tokenize(sentence))
        kept = [word for word, count in counts.items() if count >= min_count]
        return cls(sorted(kept, key=lambda word: (-counts[word], word)))

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, sentence: str) -> list[int]:
        return [self._ids.get(token, UNKNOWN) for token in tokenize(sentence)]

    def decode(self, ids: Iterable[int]) -> str:
        return detokenize([self.tokens[index] for index in ids])
