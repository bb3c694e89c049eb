"""Render the synthetic demo data."""

from pydantic import NonNegativeInt

from eventcap.demo.render import RenderConfig, render_demo
from stages.common import paths
from stages.common.main import run
from stages.common.params import load_params


def main() -> None:
    config = load_params("render", RenderConfig)
    render_demo(paths.DEMO, config, load_params("seed", NonNegativeInt))


if __name__ == "__main__":
    run(main)
