"""The `recipes` block: which trained parts make each bundle."""

from typing import Annotated

from pydantic import Field

from eventcap.core.config import Config, Paper

PartName = Annotated[str, Field(pattern=r"^[\w-]+/[\w-]+$")]  # STAGE/NAME


class RecipeConfig(Config):
    proposer: PartName
    captioner: PartName
    paper: Paper
