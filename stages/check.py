"""Before anything trains: every setting, Java, the data folder, and dvc.yaml's dependencies."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from eventcap.core.config import Config, Name, Seed, validate
from eventcap.core.errors import EventcapError, some
from eventcap.core.files import read_yaml, write_text
from eventcap.data.dataset import DataConfig, Dataset, bare, load_dataset
from eventcap.data.store import SPEECH
from eventcap.features.build import missing_inputs
from eventcap.features.config import ExtractConfig
from eventcap.features.durations import NO_DURATIONS, can_measure
from eventcap.modeling.inputs import stream_names
from eventcap.project.dependencies import missing_dependencies, read_dag
from eventcap.proposals.anchor_training import AnchorConfig
from eventcap.reporting.config import FiguresConfig, PageConfig, TablesConfig
from eventcap.reporting.evaluation import EvaluateConfig
from eventcap.scoring.java import require_java
from eventcap.scoring.protocol import Protocol
from eventcap.scoring.scripts import non_ascii_share
from eventcap.semantics.codebook import CodebookConfig
from eventcap.semantics.cooccurrence import CooccurrenceConfig
from eventcap.semantics.descriptor import SM
from eventcap.semantics.glove import GloveConfig
from eventcap.story.alignment import AlignmentConfig
from eventcap.story.finder_training import FinderConfig
from eventcap.story.teller_training import TellerConfig
from eventcap.zero_shot.config import ZeroShotConfig
from stages.ablation import AblationRow
from stages.anchors import AnchorEntry
from stages.caption import CaptionRow
from stages.captioner import CaptionerEntry, CaptionerSettings
from stages.common import paths
from stages.common.launch import DistributedConfig, Rendezvous
from stages.common.main import run
from stages.common.params import PARAMS
from stages.common.recipes import RecipeConfig
from stages.common.timed import TimedEntry
from stages.common.trial import TrialConfig
from stages.render import RenderEntry
from stages.supplied import SuppliedConfig
from stages.weak import checks as weak

_Fault = tuple[str, str]  # a key, and what is wrong with it


class _Captioner(Config):
    settings: dict[Name, CaptionerSettings]
    models: dict[Name, CaptionerEntry]


class _Anchors(Config):
    settings: AnchorConfig
    models: dict[Name, AnchorEntry]


class _Finder(Config):
    settings: FinderConfig
    models: dict[Name, TimedEntry]


class _Teller(Config):
    settings: TellerConfig
    models: dict[Name, TimedEntry]


class Params(weak.Blocks):
    """All of params.yaml. A new stage adds its block here."""

    seed: Seed
    distributed: DistributedConfig
    rendezvous: Rendezvous | None
    trial: TrialConfig
    render: dict[Name, RenderEntry]
    data: DataConfig
    extract: ExtractConfig
    codebook: CodebookConfig
    cooccurrence: CooccurrenceConfig
    glove: GloveConfig
    captioner: _Captioner
    captioner_sm: dict[Name, CaptionerEntry]
    anchors: _Anchors
    align: dict[Name, AlignmentConfig]
    finder: _Finder
    teller: _Teller
    ablation: dict[Name, AblationRow]
    caption: dict[Name, CaptionRow]
    zero_shot: dict[Name, ZeroShotConfig]
    recipes: dict[Name, RecipeConfig]
    score: Protocol
    supplied: dict[Name, SuppliedConfig]
    evaluate: EvaluateConfig
    tables: TablesConfig
    figures: FiguresConfig
    page: PageConfig


def main() -> None:
    params = validate(Params, read_yaml(PARAMS), PARAMS)
    require_java()
    faults = [f"{PARAMS}: {fault}" for fault in setting_faults(params)]
    dag = read_dag(Path("dvc.yaml"))
    if stale := missing_dependencies(Path.cwd(), dag):
        stage, files = next(iter(stale.items()))
        faults.append(f"dvc.yaml: {stage} imports {some(files)}; run `eventcap sync`")
    if untracked := _untracked_parts(params, dag):
        faults.append(f"dvc.yaml: add {some(untracked)} to the deps of ablation, which reads it")
    faults += missing_data(params)
    if faults:
        raise EventcapError("\n       ".join(dict.fromkeys(faults)))
    # Always the same text, so that a passed check reruns nothing after it.
    write_text(paths.CHECKED, "passed\n")


def setting_faults(params: Params) -> Iterator[str]:
    yield from _by_cause(chain(_unknown_names(params), _input_faults(params), _clashes(params)))
    yield from weak.name_clashes(params)


def _by_cause(faults: Iterable[_Fault]) -> Iterator[str]:
    """A line for each cause: one renamed stream is a fault of some twenty keys."""
    keys = defaultdict(list)
    for key, cause in dict.fromkeys(faults):
        keys[cause].append(key)
    for cause, (first, *others) in keys.items():
        yield f"{first}: {cause}" + (f" (also in {some(others)})" if others else "")


def _unknown_names(params: Params) -> Iterator[_Fault]:
    choices: dict[str, str] = {}
    for key, name, known in chain(_references(params), weak.references(params, params.extract)):
        if name not in known:
            choices.setdefault(name, ", ".join(known) or "none")
            yield key, f"there is no {name}; choose from {choices[name]}"


def _clashes(params: Params) -> Iterator[_Fault]:
    if params.distributed.machines > 1 and not params.rendezvous:
        yield "rendezvous", "several machines need the first one's HOST:PORT"
    if not params.data.synthetic:
        for name in params.extract.seeded:
            yield f"extract.streams.{name}.weights", "random weights are for synthetic data alone"
    for name, settings in params.captioner.settings.items():
        if settings.pretrained_words and not params.data.word_vectors:
            yield f"captioner.settings.{name}.pretrained_words", "data.word_vectors is not set"


def _untracked_parts(params: Params, dag: Any) -> list[str]:
    """One stage runs every row of `ablation`, so DVC cannot fill in the parts that they name."""
    listed = dag["stages"].get("ablation", {}).get("deps", [])
    rows = params.ablation.values()
    read = {paths.PARTS / part for row in rows for part in (row.proposer, row.captioner)}
    return sorted(path.as_posix() for path in read if not any(map(path.is_relative_to, listed)))


def missing_data(params: Params) -> Iterator[str]:
    data, root = params.data, Path(params.data.root)
    yield from _absent(Path(supplied.file) for supplied in params.supplied.values())
    if any(root.is_relative_to(paths.DATA / name) for name in params.render):
        return
    yield from _absent(root / name for name in [*data.train, *data.val, data.word_vectors] if name)
    reserved: list[str] = []
    if all((root / name).exists() for name in data.train + data.val):
        dataset = load_dataset(data)
        reserved = [video.id for video in bare(dataset.heldout + dataset.val)]
        videos = bare(dataset.train + dataset.heldout + dataset.val)
        yield from missing_inputs(root, videos, params.extract)
        if not (all(video.duration for video in videos) or can_measure(params.extract)):
            yield f"{root}: an annotation file {NO_DURATIONS}"
        yield from (f"{PARAMS}: {line}" for line in _by_cause(_blind_early_stops(params, dataset)))
    else:  # without ids, only the folders can be looked for
        for name, stream in params.extract.imported.items():
            if not any((root / pattern).parent.is_dir() for pattern in stream.patterns):
                yield f"{root / stream.patterns[0]}: no such files, for the stream {name}"
    yield from weak.missing(params, params.extract, params.seed, reserved)


def _absent(files: Iterable[Path]) -> Iterator[str]:
    return (f"{path}: no such file" for path in files if not path.exists())


def _blind_early_stops(params: Params, dataset: Dataset) -> Iterator[_Fault]:
    """METEOR would be near zero at every epoch, and so choose one by chance."""
    sentences = (s for file in dataset.heldout for video in file for s in video.paragraph)
    if non_ascii_share(sentences) > 0.5:
        for name, settings in params.captioner.settings.items():
            if settings.early_stop == "meteor":
                yield (
                    f"captioner.settings.{name}.early_stop",
                    "METEOR reads only ASCII, and most of the sentences are not; use likelihood",
                )


def _input_faults(params: Params) -> Iterator[_Fault]:
    encoders = {anchors.captioner for anchors in params.anchors.models.values()}
    for stage, entries in (
        ("captioner", params.captioner.models),
        ("captioner_sm", params.captioner_sm),
    ):
        for name, entry in entries.items():
            inputs, settings = entry.inputs, params.captioner.settings.get(entry.settings)
            where = f"the inputs of {stage}/{name}"
            if settings and settings.model.kind == "bimodal" and len(inputs) != 2:
                yield where, "a bi-modal transformer takes two"
            if SPEECH in stream_names([other for other in inputs if other != SPEECH]):
                yield where, "speech is text, and must be an input of its own"
            if f"{stage}/{name}" in encoders and (len(inputs) > 2 or SPEECH in inputs):
                yield where, "anchor heads take one or two inputs, and no speech"


def _references(params: Params) -> Iterator[tuple[str, str, Collection[str]]]:
    """Each key that names something, with the name and the names that exist."""

    def parts(**stages: Collection[str]) -> list[str]:
        return [f"{stage}/{name}" for stage, names in stages.items() for name in names]

    streams = list(params.extract.streams)
    yield "codebook.stream", params.codebook.stream, streams
    yield from (("anchors.settings.kernels", s, streams) for s in params.anchors.settings.kernels)
    readable = streams + [SPEECH] * bool(params.extract.speech)
    for block, entries, known in (
        ("captioner.models", params.captioner.models, readable),
        ("captioner_sm", params.captioner_sm, [*readable, SM]),
    ):
        for name, entry in entries.items():
            yield f"{block}.{name}.settings", entry.settings, params.captioner.settings
            yield from ((f"{block}.{name}.inputs", s, known) for s in stream_names(entry.inputs))
    ours = {f"align.{name}": config.inputs for name, config in params.align.items()}
    ours["finder.settings"] = params.finder.settings.inputs
    ours["teller.settings"] = params.teller.settings.inputs
    for block, inputs in ours.items():
        yield from ((f"{block}.inputs", name, streams) for name in stream_names(inputs))

    transformers = parts(captioner=params.captioner.models, captioner_sm=params.captioner_sm)
    captioners = transformers + parts(
        paragraph_lstm=params.paragraph_lstm,
        pair_lstm=params.pair_lstm.models,
        teller=params.teller.models,
    )
    proposers = parts(
        anchors=params.anchors.models,
        teacher=params.teacher_data,
        student=params.student.models,
        supervised_bmn=params.supervised_bmn,
        pairing=params.pairing,
        finder=params.finder.models,
    )
    for name, anchors in params.anchors.models.items():
        yield f"anchors.models.{name}.captioner", anchors.captioner, transformers
    wu = [*params.teacher_data, *params.student.models, *params.supervised_bmn, *params.pairing]
    written = parts(estevam=params.anchors.models, wu=wu)
    written += [f"{supplied.paper}/{name}" for name, supplied in params.supplied.items()]
    for name, row in params.caption.items():
        yield f"caption.{name}.captioner", row.captioner, captioners
        if Path(row.proposals).is_relative_to(paths.PROPOSALS):
            files = [f"{paths.PROPOSALS.as_posix()}/{proposer}.json" for proposer in written]
            yield f"caption.{name}.proposals", row.proposals, files
    for block, pairs in (("recipes", params.recipes), ("ablation", params.ablation)):
        for name, pair in pairs.items():
            yield f"{block}.{name}.proposer", pair.proposer, proposers
            yield f"{block}.{name}.captioner", pair.captioner, captioners


if __name__ == "__main__":
    run(main)
