import numpy as np
import pytest

from eventcap.core.errors import EventcapError
from eventcap.data.text import UNKNOWN, Vocabulary, detokenize, tokenize
from eventcap.data.word_vectors import read_word_vectors


def test_english_splits_as_in_spacy():
    assert tokenize(" The man's dog doesn’t run 3.5 km, fast.") == [
        *["the", "man", "'s", "dog", "does", "n't", "run", "3.5", "km", ",", "fast", "."]
    ]


@pytest.mark.parametrize(
    "sentence",
    [
        "A well-known man (left) doesn't run, he walks.",
        "Собака бежит по улице.",
        "一只狗在跑。",
        "कुत्ता दौड़ रहा है।",
        "كلب يركض، ثم يقف؟",
        "他说：「跑！」",
        "他拿着3个苹果，说“你好”……",
        "L'homme attend jusqu'à ce qu'il parte.",
        "ძაღლი დარბის.",
        "It's ' open ' for rock ' n ' roll.",
        "한국 大韓民國 만세",
        "يركض ٣٫٥ ثوانٍ.",
        "คน 3 คนกำลังวิ่ง",
        "개가 달린다.",
        "สุนัขวิ่ง",
        "Ein müder bär 🐻",
    ],
)
def test_any_script_survives(sentence):
    assert detokenize(tokenize(sentence)) == sentence


def test_rare_words_become_unknown():
    vocabulary = Vocabulary.fit(["a dog", "a cat", "a dog"], min_count=2)
    assert vocabulary.words == ["a", "dog"]
    assert vocabulary.encode("A cat") == [4, UNKNOWN]


def test_word_vectors_skip_entries_with_spaces(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("the 1 2\n. 3 4\n. . . 5 6\ndog 7 8\r\n")
    vectors = read_word_vectors(path, {".", "dog", "absent"})
    assert {word: row.tolist() for word, row in vectors.items()} == {".": [3, 4], "dog": [7, 8]}
    assert vectors["dog"].dtype == np.float32


def test_a_cut_off_vector_is_named(tmp_path):
    path = tmp_path / "glove.txt"
    path.write_text("the 1 2\ndog 7")
    with pytest.raises(EventcapError, match=r"glove\.txt, line 2"):
        read_word_vectors(path, {"dog"})
