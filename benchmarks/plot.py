"""Draw what `accuracy.py` and `bullet.py` last measured."""

from __future__ import annotations

import json

import numpy as np
from cases import RESULTS
from matplotlib.figure import Figure

STYLES = {"rbsim": ("tab:red", "o"), "MuJoCo": ("tab:blue", "s"), "Blender": ("tab:orange", "^")}


def main() -> None:
    lines: dict[str, dict[str, list[list[float]]]] = {}
    for path in sorted(RESULTS.glob("*.json"), reverse=True):
        for title, found in json.loads(path.read_text(encoding="utf-8")).items():
            lines.setdefault(title, {}).update(found)
    if not lines:
        return
    figure = Figure(figsize=(11, 3.9), layout="constrained")
    for axes, (title, found) in zip(figure.subplots(1, len(lines), sharey=True), lines.items(), strict=True):
        for name, points in found.items():
            color, marker = STYLES[name.split()[0]]
            seconds, errors = (
                np.array([point for point in points if np.isfinite(point).all()]).reshape(-1, 2).T
            )
            is_best = name in ("rbsim", "MuJoCo rk4", "Blender")
            looks = (
                {"label": name} if is_best else {"alpha": 0.3, "label": f"{name.split()[0]}, other methods"}
            )
            axes.loglog(seconds, np.maximum(errors, 1e-15), color=color, marker=marker, markersize=3, **looks)
        axes.set(title=title, xlabel="time to simulate (s)", ylim=(1e-15, 10))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("error at the end (m)")
    labelled = dict(zip(*reversed(figure.axes[0].get_legend_handles_labels()), strict=True))
    figure.legend(labelled.values(), labelled, loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(RESULTS / "error-against-time.png", dpi=80)
    print(f"The plot is in {RESULTS}")


if __name__ == "__main__":
    main()
