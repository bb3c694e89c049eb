"""Typed settings that refuse unknown keys and impossible values."""

import reprlib
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from typing_extensions import TypeForm

from eventcap.core.errors import EventcapError, printable

T = TypeVar("T")

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0, lt=1)]
# Names become folders and DVC stage names.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Paper = Literal["estevam", "wu", "ours"]
Seed = Annotated[int, Field(ge=0, lt=2**32)]


def _within(path: str) -> str:
    if Path(path).is_absolute() or ".." in Path(path).parts or "\0" in path:
        raise ValueError(f"{path} must lie within the set's root, which is all that DVC tracks")
    return path


InRoot = Annotated[str, AfterValidator(_within)]


class Config(BaseModel):
    """Base of all settings. Strict, so sequences are lists and paths are strings, as in YAML."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                close = get_close_matches(str(key).lower(), cls.model_fields, n=1)
                hint = (
                    f"did you mean {close[0]}?" if close else f"use {', '.join(cls.model_fields)}"
                )
                raise _UnknownKey(str(key), hint)
        return values


class _UnknownKey(ValueError):
    def __init__(self, key: str, hint: str) -> None:
        super().__init__(f"unknown key; {hint}")
        self.key = key


def validate(kind: TypeForm[T], value: object, file: object, key: str = "") -> T:
    """`value` as a `kind`, or an error that names `file` and the full key of the first fault."""
    try:
        return TypeAdapter(kind).validate_python(value, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault.get("ctx", {}).get("error")
        path = [key, *fault["loc"], cause.key if isinstance(cause, _UnknownKey) else ""]
        where = ".".join(printable(str(step)) for step in path if step != "")
        value = fault["input"]
        found = "" if isinstance(value, dict) else f" (found {reprlib.repr(value):.60})"
        # Our own class's name tells a user nothing.
        message = str(cause) if cause else fault["msg"].split(" or instance of ")[0] + found
        message = " ".join(message.split())
        raise EventcapError(": ".join(filter(None, [str(file), where, message]))) from None
