"""Train a transformer captioner on the true segments of the training videos."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt
from safetensors.numpy import load_file

from eventcap.captioning.learning import Sentences, train_captioner
from eventcap.captioning.search import SearchConfig
from eventcap.captioning.transformer import Transformer, TransformerConfig, TransformerSpec
from eventcap.core.config import Config, Name, Rate
from eventcap.core.errors import EventcapError
from eventcap.data.store import FeatureStore
from eventcap.data.text import Vocabulary
from eventcap.modeling.inputs import Expression, Inputs, stream_names
from eventcap.modeling.linear import limit_kernel_cache
from eventcap.scoring.scorer import Scorer
from eventcap.semantics.descriptor import SM, Descriptor
from eventcap.training.config import TrainConfig
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.common.splits import captioned, load_references, load_split


class CaptionerEntry(Config):
    settings: Name
    inputs: list[Expression] = Field(min_length=1)


class CaptionerSettings(Config):
    model: TransformerConfig
    pretrained_words: bool
    min_count: PositiveInt
    smoothing: Rate
    early_stop: Literal["meteor", "likelihood"]
    search: SearchConfig
    train: TrainConfig


def main(name: str) -> None:
    entry = load_params(f"captioner.models.{name}", CaptionerEntry)
    if SM in stream_names(entry.inputs):
        raise EventcapError(f"captioner.models.{name} reads sm, so it belongs under captioner_sm")
    fit(f"captioner/{name}", entry)


def fit(
    name: str, entry: CaptionerEntry, descriptor: Descriptor | None = None, *read: Path
) -> None:
    limit_kernel_cache()
    settings = load_params(f"captioner.settings.{entry.settings}", CaptionerSettings)
    store = FeatureStore(paths.FEATURES)
    videos = load_split(paths.EVENTS, "train", store)
    if not videos:
        raise EventcapError(f"{name}: the training annotations have no timed sentences")
    training = captioned(videos, store)
    footage = [seen for seen, _ in training]
    vectors = load_file(paths.WORD_VECTORS) if settings.pretrained_words else {}
    if settings.pretrained_words and not vectors:
        raise EventcapError(f"{name} has pretrained_words on, but data.word_vectors is not set")
    spec = TransformerSpec(
        words=Vocabulary.fit((s for v in videos for s in v.paragraph), settings.min_count).words,
        search=settings.search,
        model=settings.model,
        pretrained_width=len(next(iter(vectors.values()))) if vectors else None,
    )
    with training_job(name, paths.EVENTS, paths.FEATURES, paths.WORD_VECTORS, *read) as job:
        model = Transformer(spec, Inputs.fit(entry.inputs, store, footage, descriptor))
        if vectors:
            model.use_word_vectors(vectors)
        judge = heldout_meteor if settings.early_stop == "meteor" else heldout_likelihood
        score = judge(model, store)
        train_captioner(model, training, settings.smoothing, settings.train, job, score)
        model.save(paths.PARTS / name)


def heldout_likelihood(model: Transformer, store: FeatureStore) -> Callable[[], float]:
    videos = load_split(paths.EVENTS, "heldout", store)
    return Sentences(model, captioned(videos, store)).log_likelihood


def heldout_meteor(model: Transformer, store: FeatureStore) -> Callable[[], float]:
    files = [
        [v for v in file if v.id in store] for file in load_references(paths.EVENTS, "heldout")
    ]
    scorer = Scorer()

    def meteor() -> float:
        predictions = []
        for file in files:
            told = model.caption([store.footage(v) for v in file], [v.spans for v in file])
            predictions.append({video.id: events for video, events in zip(file, told, strict=True)})
        scores = scorer.true_segments(predictions, files, soda=False, paragraphs=False)
        return scores.metrics()["meteor"]

    return meteor


if __name__ == "__main__":
    run(main)
