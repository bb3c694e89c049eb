"""python -m benchmarks [NAME...] [--json]"""

import argparse
import importlib
import json
import pkgutil
import sys
from collections.abc import Callable

import benchmarks
from benchmarks.harness import Result, Unavailable


def discover() -> dict[str, Callable[[], Result | dict[str, Result]]]:
    names = [m.name for m in pkgutil.iter_modules(benchmarks.__path__) if m.name != "__main__"]
    modules = [importlib.import_module(f"benchmarks.{name}") for name in names]
    return {name: run for m in modules for name, run in getattr(m, "BENCHMARKS", {}).items()}


def as_json(name: str, result: Result) -> str:
    ours, baseline = result.ours, result.baseline
    return json.dumps(
        {
            "name": name,
            "seconds": round(ours.seconds, 4),
            "baseline_seconds": baseline and round(baseline.seconds, 4),
            "ratio": baseline and round(baseline.seconds / ours.seconds, 2),
            "peak_mb": round(ours.peak_mb),
            "baseline_peak_mb": baseline and round(baseline.peak_mb),
            "baseline": result.baseline_name,
        }
    )


def as_line(name: str, result: Result) -> str:
    ours, baseline = result.ours, result.baseline
    line = f"{name:44}{ours.seconds:9.3f} s{ours.peak_mb:7.0f} MB"
    if baseline:
        line += f"{baseline.seconds / ours.seconds:7.1f}x  {result.baseline_name}"
        line += f" ({baseline.seconds:.3f} s, {baseline.peak_mb:.0f} MB)"
    return line


def main() -> None:
    known = discover()
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=benchmarks.__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--json", action="store_true", help="print one object a line")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no benchmark {', '.join(unknown)}; there are {', '.join(known)}")
    for name in options.names or known:
        try:
            found = known[name]()
        except Unavailable as reason:
            print(f"{name}: skipped: {reason}", file=sys.stderr)
            continue
        parts = {"": found} if isinstance(found, Result) else {f"/{k}": r for k, r in found.items()}
        for part, result in parts.items():
            print((as_json if options.json else as_line)(name + part, result), flush=True)


if __name__ == "__main__":
    main()
