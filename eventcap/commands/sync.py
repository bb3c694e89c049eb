"""`eventcap sync`."""

from pathlib import Path


def sync() -> None:
    """Update dvc.yaml after you change an import.

    Each stage comes to depend on exactly the code that it imports.
    """
    from eventcap.core.files import write_text
    from eventcap.project.dependencies import read_dag, update_dependencies, wrap_lists
    from eventcap.project.profiles import dump_yaml, round_trip_yaml

    path = Path("dvc.yaml")
    dag = read_dag(path, round_trip_yaml())
    update_dependencies(Path.cwd(), dag)
    write_text(path, wrap_lists(dump_yaml(dag)))
