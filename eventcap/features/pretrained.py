"""Models from transformers: safetensors alone, none of their code, and no weight left random."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers

from eventcap.core.errors import EventcapError, some


def load_pretrained(
    kind: Any, name: str | Path, dtype: torch.dtype = torch.float32, unused: str = ""
) -> Any:
    """`name` is a folder or on the hub. The files may lack the weights of the module `unused`."""
    with loading(name):
        model, report = kind.from_pretrained(
            name,
            dtype=dtype,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    needed = (key for key in report["missing_keys"] if not key.endswith("num_batches_tracked"))
    if missing := sorted(key for key in needed if key.partition(".")[0] != unused):
        raise EventcapError(f"{name}: its weights lack {some(missing)}")
    return model


@contextmanager
def loading(name: str | Path) -> Iterator[None]:
    try:
        with quiet_transformers():
            yield
    except (EventcapError, MemoryError):
        raise
    except Exception as error:  # tokenizers has no narrower class for a damaged file
        cause = str(error).partition("\n")[0]
        raise EventcapError(f"{name}: cannot load it: {cause}") from None


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """transformers would list the weights that we do not use, under a progress bar."""
    logging = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
