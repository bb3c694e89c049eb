"""What a program of ours does before its heavy imports."""

import atexit
import gc
import os


def spare_the_collector() -> None:
    """torch's import makes very many objects; searching them for cycles, again and again and once
    more at exit, takes over a third of a short stage. The library never calls this."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def keep_usage_private() -> None:
    """Hugging Face's client reports on its host with each download, unless told before import."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
