"""`eventcap caption`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from eventcap.core.errors import EventcapError


def caption(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...",
            readable=False,
            help="Video files and folders; with --features, also annotation files.",
        ),
    ],
    model: Annotated[
        str | None,
        typer.Option(metavar="DIR", help="A bundle, models/RECIPE. Default: zero-shot."),
    ] = None,
    features: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A feature store, or arrays laid out as in training."),
    ] = None,
    form: Annotated[
        Literal["json", "vtt", "srt", "html"] | None,
        typer.Option("--format", help="Default: the suffix of -o, or json."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A file or a folder. Default: print JSON, and one video's subtitles; "
            "write the rest to captions/.",
        ),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace outputs that exist.")] = False,
    vlm: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Zero-shot's SmolVLM model: a hub name or a folder."),
    ] = None,
) -> None:
    """Find the events in videos and write a sentence for each.

    A video that cannot be read is named, the rest go on, and the exit status is 1.
    """
    from eventcap.api import Model
    from eventcap.core.progress import console
    from eventcap.inference.items import holds_annotations
    from eventcap.outputs.destination import Destination
    from eventcap.zero_shot.config import ZERO_SHOT, ZeroShotConfig

    faults = []

    def report(error: EventcapError) -> None:
        faults.append(error)
        console.print(f"error: {error}")

    if vlm and model not in (None, ZERO_SHOT):
        raise EventcapError(f"--vlm is a setting of {ZERO_SHOT}; leave out it or --model")
    captioner = Model(ZeroShotConfig(vlm=vlm) if vlm else model)
    if items := captioner.gather(inputs, features, report):
        data = [Path(folder) for folder in (model, features) if folder]
        data += [path for path in inputs if holds_annotations(path, features is not None)]
        destination = Destination(items, form, output, inputs, force, data)
        console.print(f"model: {captioner.description}")
        captioned = captioner.run(items, features, report)
        if files := destination.write(captioned, captioner.description, report):
            many = f"{len(files)} files in {files[0].parent}"
            console.print(f"wrote {files[0] if len(files) == 1 else many}")
    if faults:
        raise typer.Exit(1)
