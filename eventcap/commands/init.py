"""eventcap init"""

from pathlib import Path
from typing import Annotated

import typer


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or a project.")],
    profile: Annotated[
        str, typer.Option(metavar="NAME", help="demo, tiny, uca, activitynet, youcook2 or videos.")
    ] = "demo",
    data: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The folder that holds the profile's data.")
    ] = None,
) -> None:
    """Make a DVC project, or switch an existing one to a profile."""
    from eventcap.project.create import create_project, is_project, switch_profile

    if is_project(folder):
        if backup := switch_profile(folder, profile, data):
            print(f"Your uncommitted settings are kept in {backup}.")
        print(f"{folder / 'params.yaml'} now has the {profile} profile. Next: dvc repro")
    else:
        create_project(folder, profile, data)
        print(f"Made {folder} with the {profile} profile. Next, in that folder: dvc repro")
