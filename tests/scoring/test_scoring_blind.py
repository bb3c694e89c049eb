import pytest

from eventcap.data.annotations import read_annotations
from eventcap.data.video import Event, Video
from eventcap.scoring.blind import BlindCaptions, BlindProposals
from eventcap.scoring.proposals import score_proposals


def test_activitynet_figures(real_data):
    folder = real_data("annotations") / "activitynet-captions"
    train, *val = (read_annotations(folder / f"{n}.json") for n in ("train", "val_1", "val_2"))
    partitions, grid = BlindProposals.fit_partitions(train), BlindProposals.fit_grid(train)
    assert (len(partitions.shares), len(grid.shares)) == (6, 91)
    found = score_proposals(partitions.propose(val[0]), val, recall=None).metrics()
    assert found == pytest.approx({"precision": 53.94, "recall": 68.09, "f1": 60.19}, abs=0.005)
    recall = score_proposals(grid.propose(val[0]), val).metrics()["ar_100"]
    assert recall == pytest.approx(70.48, abs=0.01)


def test_captions_learn_the_pace_and_the_typical_sentence():
    sentences = ["a man walks to the door", "a man walks to the car", "the man walks to a door"]
    sentences += ["birds sing", "a man walks to the door", "rain falls all day"]
    train = [
        Video(str(n), 10 * n, tuple(Event(10 * k, 10 * k + 10, sentences[k]) for k in range(n)))
        for n in range(1, 7)
    ]
    blind = BlindCaptions.fit(train)
    expected = [Event(start, start + 10, sentences[0]) for start in range(0, 40, 10)]
    assert blind.events([Video("new", 40)]) == {"new": expected}
    assert blind.true_segments(train)["4"] == expected


def test_grid_puts_the_usual_span_first():
    train = [Video(str(n), 70, (Event(20, 50),)) for n in range(3)] + [
        Video("x", 7, (Event(0, 1),))
    ]
    spans = BlindProposals.fit_grid(train).propose([Video("new", 14)])["new"].spans
    assert spans[:2].ravel() == pytest.approx([4, 10, 0, 2])
