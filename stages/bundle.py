"""Put a recipe's trained parts, and what made their features, into one portable folder."""

from eventcap.bundle import write_bundle
from eventcap.core.errors import EventcapError
from eventcap.data.store import FeatureStore
from eventcap.features.config import ExtractConfig
from stages.common import paths
from stages.common.main import run
from stages.common.params import PARAMS, load_params
from stages.common.provenance import training_data
from stages.common.recipes import RecipeConfig


def main(name: str) -> None:
    recipe, folder = load_params(f"recipes.{name}", RecipeConfig), paths.MODELS / name
    if folder == paths.PARTS:
        raise EventcapError(f"{PARAMS}: recipes.{name}: {folder} holds the parts; rename it")
    store = FeatureStore(paths.FEATURES)
    proposer, captioner = paths.PARTS / recipe.proposer, paths.PARTS / recipe.captioner
    layout = load_params("extract", ExtractConfig)
    write_bundle(folder, name, proposer, captioner, store, layout, training_data(store))


if __name__ == "__main__":
    run(main)
