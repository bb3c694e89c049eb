"""Create the folders that later stages depend on, which a profile may leave without a producer."""

from pathlib import Path

from eventcap.core.files import write_text
from stages.common.main import run


def main(*folders: str) -> None:
    for folder in folders:
        write_text(Path(folder, ".keep"), "DVC needs this folder to exist.\n")


if __name__ == "__main__":
    run(main)
