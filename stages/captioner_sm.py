"""Train a captioner that reads Sm. The others stand apart so that a new codebook spares them."""

from safetensors.numpy import load_file

from eventcap.semantics.descriptor import Codebook, Descriptor
from stages.captioner import CaptionerEntry, fit
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params


def main(name: str) -> None:
    entry = load_params(f"captioner_sm.{name}", CaptionerEntry)
    descriptor = Descriptor(Codebook.load(paths.CODEBOOK), load_file(paths.GLOVE)["vectors"])
    fit(f"captioner_sm/{name}", entry, descriptor, paths.CODEBOOK, paths.GLOVE)


if __name__ == "__main__":
    run(main)
