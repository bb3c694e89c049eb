"""Link to each local file of weights that the settings name, so that DVC sees it change.

DVC cannot depend on a setting that may as well be a URL or a name on the hub. It follows links.
"""

import os
from pathlib import Path
from typing import Any

from eventcap.core.files import atomic, write_text
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params

LINKS = paths.DATA / "linked_weights"


def link(block: str, weights: dict[str, object]) -> None:
    with atomic(LINKS / block) as folder:
        write_text(folder / ".keep", "DVC needs this folder to exist.\n")
        for name, setting in ((name, setting) for name, setting in weights.items() if setting):
            source = Path(os.path.expanduser(str(setting)))  # noqa: PTH111 (never raises)
            files = sorted(source.iterdir()) if source.is_dir() else [source]
            for file in filter(os.path.isfile, files):
                target = file if file.is_absolute() else os.path.relpath(file, folder)
                (folder / f"{name}.{file.name}").symlink_to(target)


def main() -> None:
    entries = dict[str, dict[str, Any]]
    streams, rows = load_params("extract.streams", entries), load_params("zero_shot", entries)
    link("extract", {name: stream.get("weights") for name, stream in streams.items()})
    link("text_features", {"encoder": load_params("text_features.weights", str | None)})
    models = ("backbone", "vlm")
    link("zero_shot", {f"{name}.{k}": row.get(k) for name, row in rows.items() for k in models})


if __name__ == "__main__":
    run(main)
