"""Write every table as Markdown, CSV and LaTeX."""

from eventcap.core.files import atomic
from eventcap.reporting.config import TablesConfig
from eventcap.reporting.tables import build_sheets
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params
from stages.reports import shown


def main() -> None:
    config = load_params("tables", TablesConfig)
    with atomic(paths.REPORTS / "tables") as folder:
        folder.mkdir()
        for sheet in build_sheets(config, shown.results(), shown.data(), shown.streams()):
            sheet.write(folder)


if __name__ == "__main__":
    run(main)
