"""The selected events of trained parts with some of their inference settings changed."""

from typing import Any, Literal

from eventcap.captioning.kinds import load_captioner
from eventcap.core.config import Config, Name, validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import atomic
from eventcap.data.store import FeatureStore
from eventcap.data.submission import write_captions
from eventcap.inference.narrator import Narrator
from eventcap.modeling.part import Part
from eventcap.proposals.kinds import load_proposer
from stages.common import paths
from stages.common.main import run
from stages.common.params import PARAMS, load_params
from stages.common.provenance import training_data
from stages.common.recipes import PartName
from stages.common.trial import predicted_videos

# What a trained part consults only at inference. A value is merged into the part's own.
Setting = Literal["choice", "selection", "consensus"]


class AblationRow(Config):
    proposer: PartName
    captioner: PartName
    changes: dict[Setting, dict[str, Any] | None]


def change(parts: list[Part], row: AblationRow, key: str) -> None:
    for setting, values in row.changes.items():
        owners = [part for part in parts if setting in type(part.spec).model_fields]
        if not owners:
            raise EventcapError(f"{PARAMS}: {key}.{setting}: neither part has such a setting")
        for part in owners:
            spec = part.spec.model_dump()
            spec[setting] = None if values is None else (spec[setting] or {}) | values
            part.spec = validate(part.spec_type, spec, PARAMS, key)


def main() -> None:
    store = FeatureStore(paths.FEATURES)
    footage = [store.footage(video) for video in predicted_videos(store)]
    ids, trained_on = [video.id for video in footage], training_data(store)
    with atomic(paths.CAPTIONS / "ours" / "ablation") as scratch:
        scratch.mkdir()
        (scratch / ".keep").touch()
        for name, row in load_params("ablation", dict[Name, AblationRow]).items():
            proposer = load_proposer(paths.PARTS / row.proposer)
            captioner = load_captioner(paths.PARTS / row.captioner)
            change([proposer, captioner], row, f"ablation.{name}.changes")
            stories = Narrator(proposer, captioner, trained_on).events(footage)
            write_captions(scratch / f"{name}.json", dict(zip(ids, stories, strict=True)))


if __name__ == "__main__":
    run(main)
