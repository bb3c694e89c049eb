"""What would stop a stage of Wu et al., found before any of them runs."""

from collections import Counter
from collections.abc import Collection, Iterator

from eventcap.core.config import Config, Name
from eventcap.corpora.images import ImageSet
from eventcap.corpora.teachers import TeacherSet
from eventcap.features.config import ExtractConfig, ImageStream
from eventcap.matching.text import TextConfig
from eventcap.modeling.inputs import stream_names
from eventcap.proposals.distillation import DistillationConfig, StudentConfig
from eventcap.training.config import TrainConfig
from stages.pair_lstm import PairLstmConfig
from stages.pairing import PairingConfig
from stages.pretrained_matcher import Pretraining
from stages.weak.captioners import LstmSettings
from stages.weak.matchers import MatcherSettings
from stages.weak.proposers import BmnSettings


class _Teacher(Config):
    train: TrainConfig


class _Student(Config):
    loss: DistillationConfig
    train: TrainConfig
    models: dict[Name, StudentConfig]


class _NoSettings(Config): ...


class _Matcher(Config):
    settings: MatcherSettings
    models: dict[Name, _NoSettings]


class _Embed(Config):
    matcher: str


class _PairLstm(Config):
    train: TrainConfig
    models: dict[Name, PairLstmConfig]


class Blocks(Config):
    """The blocks of params.yaml that belong to these stages."""

    teacher_data: dict[Name, TeacherSet]
    bmn: BmnSettings
    teacher: _Teacher
    student: _Student
    supervised_bmn: dict[Name, TrainConfig]
    text_features: TextConfig
    image_features: dict[Name, ImageSet]
    matcher: _Matcher
    pretrained_matcher: dict[Name, Pretraining]
    embed: dict[Name, _Embed]
    pairing: dict[Name, PairingConfig]
    lstm: LstmSettings
    paragraph_lstm: dict[Name, TrainConfig]
    pair_lstm: _PairLstm


def missing(
    blocks: Blocks, extract: ExtractConfig, seed: int, reserved: Collection[str]
) -> Iterator[str]:
    """What the teachers' and images' folders lack. `reserved` holds the ids of the validation and
    held-out videos."""
    for teacher in blocks.teacher_data.values():
        yield from teacher.missing(extract, stream_names([blocks.bmn.input]), reserved)
    for images in blocks.image_features.values():
        yield from images.missing(seed)
    yield from blocks.text_features.missing()


def name_clashes(blocks: Blocks) -> Iterator[str]:
    proposers = blocks.teacher_data, blocks.student.models, blocks.supervised_bmn, blocks.pairing
    for name, count in Counter(name for group in proposers for name in group).items():
        if count > 1:
            yield f"{name}: teachers, students, pairings and supervised models need distinct names"


def references(
    blocks: Blocks, extract: ExtractConfig
) -> Iterator[tuple[str, str, Collection[str]]]:
    """Each key that names something, with the name and the names that exist."""
    matchers = [f"matcher/{name}" for name in blocks.matcher.models]
    matchers += [f"pretrained_matcher/{name}" for name in blocks.pretrained_matcher]
    matched = blocks.matcher.settings.input
    readers = [
        ("bmn.input", blocks.bmn.input, blocks.teacher_data or blocks.supervised_bmn),
        ("matcher.settings.input", matched, matchers),
        ("lstm.input", blocks.lstm.input, blocks.paragraph_lstm or blocks.pair_lstm.models),
    ]
    for key, expression, used in readers:
        yield from ((key, name, extract.streams) for name in stream_names([expression]) if used)
    for name, student in blocks.student.models.items():
        for teacher in student.teachers:
            yield f"student.models.{name}.teachers", teacher, blocks.teacher_data
    per_frame = [name for name, s in extract.streams.items() if isinstance(s, ImageStream)]
    for name, images in blocks.image_features.items():
        yield f"image_features.{name}.stream", images.stream, per_frame
    for name, pretraining in blocks.pretrained_matcher.items():
        yield f"pretrained_matcher.{name}.images", pretraining.images, blocks.image_features
        if stills := blocks.image_features.get(pretraining.images):
            yield f"matcher.settings.input, for the images of {name}", matched, [stills.stream]
    for name, embed in blocks.embed.items():
        yield f"embed.{name}.matcher", embed.matcher, matchers
    for name, pairing in blocks.pairing.items():
        yield f"pairing.{name}.student", pairing.student, blocks.student.models
        yield f"pairing.{name}.matcher", pairing.matcher, matchers
    for name, lstm in blocks.pair_lstm.models.items():
        yield f"pair_lstm.models.{name}.pairs", lstm.pairs, blocks.pairing
        if lstm.start:
            yield f"pair_lstm.models.{name}.start", lstm.start, blocks.paragraph_lstm
