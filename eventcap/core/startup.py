"""What a program of ours does before its heavy imports. The library never calls it."""

import atexit
import gc


def spare_the_collector() -> None:
    """torch's import makes very many objects; searching them for cycles, again and again and once
    more at exit, takes over a third of a short stage."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
