"""Learn a vector for each codeword from the co-occurrence counts."""

from safetensors.numpy import load_file, save_file

from eventcap.core.files import atomic
from eventcap.core.progress import console
from eventcap.semantics.glove import GloveConfig, fit_glove
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params, load_seed


def main() -> None:
    config, seed = load_params("glove", GloveConfig), load_seed()
    vectors, losses = fit_glove(load_file(paths.COOCCURRENCE)["counts"], config, seed)
    console.print(f"glove: loss {losses[0]:.4g}, then {min(losses):.4g} in {len(losses)} epochs")
    with atomic(paths.GLOVE) as scratch:
        save_file({"vectors": vectors}, scratch)


if __name__ == "__main__":
    run(main)
