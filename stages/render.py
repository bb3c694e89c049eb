"""Render a synthetic data set. It has its own seed, so runs with other seeds share the data."""

from pydantic import NonNegativeInt

from eventcap.demo.render import RenderConfig, render_demo
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params


class RenderEntry(RenderConfig):
    seed: NonNegativeInt


def main(name: str) -> None:
    config = load_params(f"render.{name}", RenderEntry)
    render_demo(paths.DATA / name, config, config.seed)


if __name__ == "__main__":
    run(main)
