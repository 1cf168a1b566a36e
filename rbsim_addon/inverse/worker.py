"""The engine's part of Solve and Fit. It needs no Blender, so it also runs as a process of its own."""

from __future__ import annotations

import contextlib
import math
import pickle
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import rbsim

# It is given the share that is done, and a line about each step.
Report = Callable[[float, str], object]


def search(order: rbsim.Problem | dict[str, Any], report: Report) -> Any:
    """Solve a problem, or call `identify` with these arguments. The answer holds its own warnings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rbsim.ModelWarning)
        if isinstance(order, dict):
            return rbsim.identify(
                **order,
                progress=lambda share, miss: report(share, f"{share:.0%} of the record: miss {miss:.2g}"),
            )
        for attempt in order.iterate():
            # How many of the digits that it needs are right.
            share = min(max(-math.log10(attempt.miss or 1) / 6, 0), 1)
            report(share, f"{len(attempt.costs)}: cost {attempt.cost:.4g}, miss {attempt.miss:.2g}")
        rbsim.compiler.precompile(order.model)
        return attempt


def main() -> None:
    folder, order = pickle.load(sys.stdin.buffer)
    with Path(folder, "steps").open("a", encoding="utf-8", buffering=1) as steps:
        try:
            answer = search(pickle.loads(order), lambda share, line: print(share, line, file=steps))
        except (rbsim.ModelError, rbsim.SimulationError, rbsim.compiler.NumbaError) as refusal:
            answer = refusal
    Path(folder, "answer").write_bytes(pickle.dumps(answer))


if __name__ == "__main__":
    # The folder is gone if Blender has ended meanwhile.
    with contextlib.suppress(FileNotFoundError):
        main()
