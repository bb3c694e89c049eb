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

from eventcap.core.errors import EventcapError
from eventcap.core.files import read_text

BASE = "demo"
DATA = "{data}"


def round_trip_yaml(width: int = 4096) -> YAML:
    """Keeps comments and layout."""
    yaml = YAML()
    yaml.width, yaml.preserve_quotes = width, True
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def dump_yaml(document: Any, width: int = 4096) -> str:
    text = io.StringIO()
    round_trip_yaml(width).dump(document, text)
    return re.sub(r" +\n", "\n", text.getvalue())


def profile_params(profiles: Path, name: str, data: Path | None) -> Any:
    known = sorted(path.stem for path in profiles.glob("*.yaml"))
    if name not in known:
        raise EventcapError(f"no profile {name}; there are {', '.join(known)}")
    params = _layered(profiles, name)
    if DATA in params["data"]["root"] and data is None:
        raise EventcapError(f"the profile {name} needs --data, the folder that holds its data")
    if DATA not in params["data"]["root"] and data is not None:
        raise EventcapError(f"the profile {name} renders its own data; choose another --profile")
    _fill(params, str(data))
    return params


def overlay(base: Any, changes: Any) -> None:
    for key, value in changes.items():
        tag = str(getattr(value, "tag", ""))
        if tag in ("!keep", "!drop"):
            for name in value if tag == "!drop" else set(base[key]) - set(value):
                del base[key][name]
        elif isinstance(value, dict) and isinstance(base.get(key), dict) and tag != "!replace":
            overlay(base[key], value)
        else:
            if tag == "!replace":
                value.yaml_set_ctag(type(value.tag)())
            base[key] = value


def _layered(profiles: Path, name: str) -> Any:
    document = round_trip_yaml().load(read_text(profiles / f"{name}.yaml"))
    if name == BASE:
        return document
    params = _layered(profiles, document.pop("extends", BASE))
    overlay(params, document)
    return params


def _fill(node: Any, data: str) -> None:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            _fill(value, data)
        elif isinstance(value, str) and DATA in value:
            node[key] = value.replace(DATA, data)
