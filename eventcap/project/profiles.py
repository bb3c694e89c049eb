"""A profile is an overlay on the demo's params.

Mappings merge, unless tagged `!replace`; `!keep [a, b]` and `!drop [a, b]` choose among a
mapping's entries; `extends` names another overlay to apply first; `{data}` stands for the folder
given with `--data`.
"""

import io
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from eventcap.core.config import Name, validate
from eventcap.core.errors import EventcapError, printable, some
from eventcap.core.files import read_yaml

BASE = "demo"
DATA = "{data}"


def round_trip_yaml() -> YAML:
    """Keeps comments and layout."""
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = 2**16, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def dump_yaml(document: Any) -> str:
    text = io.StringIO()
    round_trip_yaml().dump(document, text)
    return re.sub(r" +\n", "\n", text.getvalue())


def profile_params(profiles: Path, name: str, data: Path | None) -> Any:
    known = sorted(path.stem for path in profiles.glob("*.yaml"))
    if name not in known:
        raise EventcapError(f"no profile {name}; there are {', '.join(known)}")
    params = _layered(profiles, name)
    root = params["data"].get("root") if isinstance(params.get("data"), dict) else None
    if not isinstance(root, str):
        raise EventcapError(f"{profiles / name}.yaml: data.root must name a folder")
    if DATA in root and data is None:
        raise EventcapError(f"the profile {name} needs --data, the folder that holds its data")
    if DATA not in root and data is not None:
        raise EventcapError(f"the profile {name} renders its own data; choose another --profile")
    _fill(params, str(data))
    return params


def overlay(base: Any, changes: Any, where: str = "") -> None:
    for key, value in changes.items():
        tag = str(getattr(value, "tag", ""))
        if tag in ("!keep", "!drop"):
            known = list(base[key]) if isinstance(base.get(key), dict) else []
            if not isinstance(value, list) or any(name not in known for name in value):
                names = some(list(map(str, known)), 10) or "nothing"
                raise EventcapError(f"{where}{printable(str(key))}: {tag} takes a list of {names}")
            for name in (name for name in known if (name in value) == (tag == "!drop")):
                del base[key][name]
        elif isinstance(value, dict) and isinstance(base.get(key), dict) and tag != "!replace":
            overlay(base[key], value, f"{where}{printable(str(key))}.")
        else:
            if tag == "!replace":
                if not isinstance(value, CommentedMap | CommentedSeq):
                    raise EventcapError(f"{where}{printable(str(key))}: !replace takes a mapping")
                value.yaml_set_ctag(type(value.tag)())
            base[key] = value


def _layered(profiles: Path, name: str, above: tuple[str, ...] = ()) -> Any:
    path = profiles / f"{name}.yaml"
    document = read_yaml(path, round_trip_yaml())
    if not isinstance(document, dict):
        raise EventcapError(f"{path}: expected settings, as KEY: VALUE")
    if name == BASE:
        return document
    parent = validate(Name, document.pop("extends", BASE), path, "extends")
    if parent in (name, *above):
        raise EventcapError(f"{path}: extends {parent}, which leads back to it")
    params = _layered(profiles, parent, (name, *above))
    overlay(params, document, f"{path}: ")
    return params


def _fill(node: Any, data: str) -> None:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            _fill(value, data)
        elif isinstance(value, str) and DATA in value:
            node[key] = value.replace(DATA, data)
