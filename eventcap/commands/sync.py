"""eventcap sync"""

from pathlib import Path


def sync() -> None:
    """Update each stage's code dependencies in dvc.yaml, after you change an import."""
    from eventcap.core.files import read_text, write_text
    from eventcap.project.dependencies import update_dependencies
    from eventcap.project.profiles import dump_yaml, round_trip_yaml

    path = Path("dvc.yaml")
    dag = round_trip_yaml().load(read_text(path))
    update_dependencies(Path.cwd(), dag)
    write_text(path, dump_yaml(dag, width=100))
