"""Draw overlap against time, from what `races.py` and `bullet_races.py` last measured at this size."""

from __future__ import annotations

import shutil
from pathlib import Path

from large_runs import Outcome, parse_options, results_at
from large_scenes import SCENES
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter
from overlaps import overlap

IMAGES = Path(__file__).parents[1] / "docs" / "images"
STYLES = {
    "rbsim final": {"color": "tab:red", "marker": "o"},
    "rbsim draft": {"color": "tab:red", "marker": "o", "markerfacecolor": "white"},
    "Rapier fine": {"color": "tab:blue", "marker": "s"},
    "Rapier default": {"color": "tab:blue", "marker": "s", "markerfacecolor": "white"},
    "Blender": {"color": "tab:orange", "marker": "^"},
}
# In percent. Less and more are drawn at these.
LEAST, MOST = 1e-3, 300


def _draw(axes: Axes, name: str, size: float) -> int:
    """Return how many engines have run the scene."""
    scene = SCENES[name](size)
    outcomes = {engine: found for engine in STYLES if (found := Outcome.load(size, name, engine))}
    stopped = []
    for engine, outcome in outcomes.items():
        if outcome.share < 1:
            stopped.append(f"{engine}: {outcome.share:.0%} done in {outcome.seconds:.0f} s")
            continue
        percent = 100 * overlap(scene, outcome)
        axes.plot(
            outcome.seconds, min(max(percent, LEAST), MOST), linestyle="", markersize=8, **STYLES[engine]
        )
        if engine == "Blender":
            print(f"{name:<10}{engine:<16}{outcome.time_in_words()}   overlap {percent:7.3f}%")
    axes.text(0.03, 0.97, "\n".join(stopped), transform=axes.transAxes, va="top", fontsize=8)
    seconds = [outcome.seconds for outcome in outcomes.values() if outcome.share == 1] or [1.0]
    axes.set(title=f"{name}, {len(scene.things):,} bodies", xscale="log", yscale="log")
    axes.set(xlim=(min(seconds) / 3.2, max(seconds) * 3.2), ylim=(LEAST / 2, MOST * 2))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda number, _: f"{number:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    return len(outcomes)


def main(size: float) -> None:
    figure = Figure(figsize=(11, 6.2), layout="constrained")
    grid = figure.subplots(2, 4, sharey=True)
    counts = [_draw(axes, name, size) for axes, name in zip(grid.flat, SCENES, strict=True)]
    for axes in grid[1]:
        axes.set_xlabel("CPU time (s)")
    for axes in grid[:, 0]:
        axes.set_ylabel("deepest overlap (% of a body)")
    marks = [Line2D([], [], linestyle="", label=engine, **style) for engine, style in STYLES.items()]
    figure.legend(handles=marks, loc="outside lower center", ncols=len(marks), frameon=False)
    figure.savefig(path := results_at(size) / "overlap-against-time.png", dpi=80)
    # The docs get only a whole plot.
    if size == 1 and min(counts) == len(STYLES):
        path = shutil.copy(path, IMAGES)
    print(f"The plot is {path}")


if __name__ == "__main__":
    main(parse_options(__doc__).size)
