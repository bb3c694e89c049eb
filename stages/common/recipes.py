"""The `recipes` block: which trained parts make each bundle."""

from typing import Annotated, Literal

from pydantic import Field

from eventcap.core.config import Config

PartName = Annotated[str, Field(pattern=r"^[\w-]+/[\w-]+$")]  # STAGE/NAME


class RecipeConfig(Config):
    proposer: PartName
    captioner: PartName
    paper: Literal["estevam", "wu", "ours"]
