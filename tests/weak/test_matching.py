from itertools import permutations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import load_file, save_file

from eventcap.core.errors import EventcapError
from eventcap.data.text import Vocabulary
from eventcap.matching.coot import Embeddings, Matcher, MatcherSpec
from eventcap.matching.documents import Document
from eventcap.matching.learning import (
    PseudoVideoConfig,
    PseudoVideos,
    pretrain_matcher,
    retrieval_score,
    train_matcher,
)
from eventcap.matching.losses import MatchingLossConfig, matching_loss
from eventcap.matching.pairing import pair
from eventcap.matching.text import TextConfig, Texts, write_texts
from eventcap.modeling.layers import Padded
from eventcap.proposals.boundary_map import cell_steps
from eventcap.segments import equal_parts, tiou
from eventcap.training.config import Job, TrainConfig

LOSS = MatchingLossConfig(margin=0.2, cycle_weight=0.01, cycle_distance="mean")
TRAIN = TrainConfig(epochs=8, batch_size=16, lr=5e-3, precision="float32")
CAPTIONS = [f"see t{topic}" for topic in range(12)]


def matcher(planted):
    sizes = {"width": 16, "heads": 2, "ffn_width": 16, "max_frames": 12, "max_tokens": 20}
    spec = {
        "model": sizes | {"dropout": 0.0},
        "encoder": {"weights": None, "layers": 2},
        "text_width": None,
        "words": Vocabulary.fit(CAPTIONS).words,
    }
    return Matcher(MatcherSpec.model_validate(spec), planted.inputs).eval()


def told(videos):
    return [(footage, [event.sentence for event in events]) for footage, events in videos]


@pytest.mark.parametrize("distance", ["mean", "sum"])
def test_the_loss_follows_the_formula_pair_by_pair(distance):
    torch.manual_seed(0)
    groups = [np.array(group) for group in ([0, 1, 2], [3], [4, 5])]
    videos, texts = (Embeddings(*(torch.randn(n, 3) + 1 for n in (6, 3, 3))) for _ in range(2))

    def d(a, b):
        return 1 - torch.cosine_similarity(a, b, dim=0).item()

    def contrast(c, s, separate):
        costs = []
        for i, j in permutations(range(len(c)), 2):
            terms = [d(c[i], s[i]) - d(c[j], s[i]), d(c[i], s[i]) - d(c[i], s[j])]
            terms += [-d(c[i], c[j]), -d(s[i], s[j])] if separate else []
            costs.append(sum(max(0, 0.2 + term) for term in terms))
        return np.mean(costs)

    def cycle(s, c):
        def near(x, others):
            return (-getattr((x - others) ** 2, distance)(1)).softmax(0)

        places = torch.arange(len(s)).float()
        return np.mean([(i - near(near(x, c) @ c, s) @ places) ** 2 for i, x in enumerate(s)])

    expected = sum(map(contrast, videos, texts, [True, False, True]))
    sides = [(videos.parts[group], texts.parts[group]) for group in groups]
    cycles = np.mean([cycle(c, s) + cycle(s, c) for c, s in sides])
    config = MatchingLossConfig(margin=0.2, cycle_weight=0.5, cycle_distance=distance)
    found = matching_loss(videos, texts, Padded.of(groups), config)
    assert found["cycle"] == pytest.approx(cycles, rel=1e-4)
    assert found["loss"] == pytest.approx(expected + 0.5 * cycles, rel=1e-4)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=5), st.integers(1, 30))
def test_each_part_reads_its_own_rows_in_order(lengths, most):
    parts = [1000 * number + np.arange(length) for number, length in enumerate(lengths)]
    document = Document.joined(parts, most)
    for own, picks in zip(parts, document.parts, strict=True):
        read = document.rows[picks]
        assert len(read) == min(len(own), most)
        assert set(read) <= set(own)
        assert (np.diff(read) > 0).all()
    assert len(document.whole) == min(sum(lengths), most)


def test_an_embedding_does_not_depend_on_its_batch(planted):
    model = matcher(planted)
    batch = [(planted.video()[0], [" ".join(CAPTIONS[:n])] * n) for n in (1, 5, 2)]
    alone = [model.embed([one], {}) for one in batch]
    for side, together in enumerate(model.embed(batch, {})):
        for level, found in enumerate(together):
            torch.testing.assert_close(found, torch.cat([one[side][level] for one in alone]))


def test_pairing_beats_equal_splits(planted):
    model, videos = matcher(planted), [planted.video() for _ in range(200)]
    train_matcher(model, (told(videos[:180]), told(videos[180:])), {}, LOSS, TRAIN, Job())
    proposals, paired, equal = cell_steps(8) * 3.0, [], []
    for footage, events in videos[:60]:
        (found,) = pair(model, footage, proposals, [[event.sentence for event in events]], {})
        assert [event.sentence for event in found] == [event.sentence for event in events]
        truth = [(event.start, event.end) for event in events]
        paired += tiou([(event.start, event.end) for event in found], truth).diagonal().tolist()
        equal += tiou(equal_parts(24, 3), truth).diagonal().tolist()
    assert np.mean(paired) > np.mean(equal) + 0.05


def test_images_alone_teach_it_to_retrieve_videos(planted):
    config = PseudoVideoConfig(images=[2, 4], repeats=[3, 9], noise=0.1)
    videos = PseudoVideos(np.tile(planted.looks, (30, 1)).astype(np.float32), CAPTIONS * 30, config)
    clips, captions = videos.draw(np.random.default_rng(0))
    for clip, caption in zip(clips, captions, strict=True):
        assert 3 <= len(clip) <= 9
        assert 0 < np.abs(clip - planted.looks[CAPTIONS.index(caption)]).mean() < 0.15
    model, real = matcher(planted), told(planted.video() for _ in range(30))
    before = retrieval_score(model, real, {})
    pretrain_matcher(model, videos, {}, LOSS, TRAIN, Job())
    assert retrieval_score(model, real, {}) > 3 * before


def test_token_rows_are_berts_last_layers(tmp_path):
    import transformers

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "dog", "runs", "##s"]
    tokenizer = transformers.BertTokenizer({word: index for index, word in enumerate(words)})
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 8}
    bert = transformers.BertModel(
        transformers.BertConfig(vocab_size=9, num_hidden_layers=3, **sizes)
    ).eval()
    config = TextConfig(weights=str(tmp_path / "bert"), layers=2)
    with pytest.raises(EventcapError, match=r"config\.json: no such file"):
        write_texts(tmp_path / "text", ["a dog"], config)
    for part in (tokenizer, bert):
        part.save_pretrained(tmp_path / "bert")
    sentences = ["A dog runs", "dogs", "a dog " * 400]
    write_texts(tmp_path / "text", sentences * 2, config)
    texts = Texts(tmp_path / "text")
    assert (len(texts), texts.width) == (3, 16)
    for sentence in sentences:
        tokens = tokenizer(sentence, return_tensors="pt", truncation=True, max_length=512)
        layers = bert(**tokens, output_hidden_states=True).hidden_states
        expected = torch.cat([layers[2][0], layers[3][0]], dim=1).detach()
        np.testing.assert_allclose(texts[sentence], expected, atol=0.08)  # perhaps in bfloat16

    weights = load_file(file := tmp_path / "bert/model.safetensors")
    save_file({key: x for key, x in weights.items() if "pooler" not in key}, file)
    write_texts(tmp_path / "text", sentences, config)  # RoBERTa comes without one
    (tmp_path / "bert/tokenizer.json").write_text("{}")
    with pytest.raises(EventcapError, match=r"tokenizer\.json: cannot load it"):
        write_texts(tmp_path / "text", sentences, config)
    save_file({key: x for key, x in weights.items() if "layer.2" not in key}, file)
    with pytest.raises(EventcapError, match=r"bert: its weights lack encoder\.layer\.2"):
        write_texts(tmp_path / "text", sentences, config)
