"""Timings of each feature beside a peer or a stated baseline: `python -m benchmarks`."""
