"""`eventcap init`."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or a project.")],
    profile: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="demo, tiny, videos, uca, activitynet, activitynet-c3d or youcook2.",
        ),
    ] = "demo",
    data: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The folder that holds the profile's data.")
    ] = None,
) -> None:
    """Make a DVC project, or switch an existing one to a profile."""
    from eventcap.core.files import read_yaml
    from eventcap.project.create import create_project, switch_profile
    from eventcap.project.place import is_project

    if is_project(folder):
        if backup := switch_profile(folder, profile, data):
            print(f"Your uncommitted settings are kept in {backup}.")
        done = f"{folder / 'params.yaml'} now has the {profile} profile. Next:"
    else:
        create_project(folder, profile, data)
        done = f"Made {folder} with the {profile} profile. Next, in that folder:"
    if data:
        found = read_yaml(folder / "params.yaml")["data"]
        val = ", ".join(found["val"]) or f"{found['split']['val']:.0%} of those videos (data.split)"
        val = "its validation part" if found["val"] == found["train"] else val
        print(f"Training: {', '.join(found['train'])}. Validation: {val}.")
    print(done, "dvc repro" if not data else "dvc repro score@best (dvc repro builds every recipe)")
