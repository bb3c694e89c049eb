"""A loaded bundle."""

from pathlib import Path

from eventcap.bundle import read_manifest
from eventcap.captioning.captioner import Captioner
from eventcap.captioning.kinds import load_captioner
from eventcap.data.store import FeatureStore, Source
from eventcap.inference.narrator import Narrator
from eventcap.proposals.kinds import load_proposer


class TrainedModel(Narrator):
    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, (manifest := read_manifest(folder))
        proposer = load_proposer(folder / manifest.proposer)
        if manifest.captioner == manifest.proposer and isinstance(proposer, Captioner):
            captioner: Captioner = proposer
        else:
            captioner = load_captioner(folder / manifest.captioner)
        super().__init__(proposer, captioner, manifest.trained_on)

    def require(self, name: str, source: Source, where: object) -> None:
        for part in (self.proposer, self.captioner):
            if name in part.inputs.spec.streams:
                part.inputs.require(name, source, where)

    def open_store(self, root: Path) -> FeatureStore:
        """The store at `root`, if its features are those that the model was trained on."""
        store = FeatureStore(root)
        for name in self.streams:
            self.require(name, store.stream(name).source, root)
        return store
