"""Train a matcher on the training videos and their paragraphs."""

from eventcap.data.store import FeatureStore
from eventcap.matching.learning import train_matcher
from eventcap.matching.text import Texts
from stages.common import paths
from stages.common.jobs import training_job
from stages.common.main import run
from stages.common.params import load_params
from stages.weak.matchers import MatcherSettings, told
from stages.weak.paths import TEXT


def main(name: str) -> None:
    settings = load_params("matcher.settings", MatcherSettings)
    store, texts = FeatureStore(paths.FEATURES), Texts(TEXT)
    splits = told("train", store), told("heldout", store)
    with training_job(f"matcher/{name}", paths.PARAGRAPHS, paths.FEATURES, TEXT) as job:
        model = settings.build(store, splits[0], texts)
        train_matcher(model, splits, texts, settings.loss, settings.train, job)
        model.save(paths.PARTS / "matcher" / name)


if __name__ == "__main__":
    run(main)
