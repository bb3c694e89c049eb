"""Finding the annotations and videos in a folder that a user has put together."""

from pathlib import Path
from typing import Any

from eventcap.core.errors import EventcapError


def describe_folder(root: Path, params: Any) -> None:
    """Write into `params` the folder's train*.json and val*.json, and where its videos are."""
    files = sorted(root.iterdir(), key=lambda path: (len(path.stem), path.stem))
    for split in ("train", "val"):
        named = (path.name for path in files if path.name.lower().startswith(split))
        params["data"][split].extend(name for name in named if name.lower().endswith(".json"))
        if not params["data"][split]:
            raise EventcapError(f"{root}: no {split}*.json, the annotations of the {split} videos")
    params["data"]["name"] = root.name
    folders = (path.name for path in files if path.is_dir() and path.name.lower() == "videos")
    params["extract"]["videos"] = next(folders, ".")
