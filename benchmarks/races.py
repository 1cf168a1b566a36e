"""Each large scene beside Rapier set finely, and as a draft beside Rapier at its defaults, in CPU time on one core."""

from __future__ import annotations

from large_runs import WARM_UP, Outcome, parse_options, run_rbsim, warm_up
from large_scenes import SCENES, LargeScene
from overlaps import joint_gap, overlap
from rapier_runs import run_rapier

import rbsim

# Of Rapier's time; for all other scenes it is one.
MOST_TIME = {"ragdolls": 3, "rope": 5}
# Of a body's length.
MOST_OVERLAP = {"final": 0.001, "draft": 0.02}


def _line(name: str, engine: str, scene: LargeScene, outcome: Outcome) -> tuple[str, float]:
    """A run in words, and its overlap. One that was stopped has none."""
    words = f"{name:<10}{engine:<16}{outcome.time_in_words()}"
    if outcome.share < 1:
        return words, 0.0
    depth, gap = overlap(scene, outcome), joint_gap(scene, outcome)
    return f"{words}   overlap {depth:8.3%}" + ("" if gap is None else f"   joint gap {gap:8.3%}"), depth


def race(name: str, size: float, limit: float) -> None:
    warm_up(name)
    run_rapier(SCENES[name](WARM_UP), limit=0.1, is_fine=False)
    scene, most_time = SCENES[name](size), MOST_TIME.get(name, 1)
    for quality, rival in (("final", "Rapier fine"), ("draft", "Rapier default")):
        theirs = run_rapier(scene, limit, is_fine=quality == "final")
        theirs.save(size, name, rival)
        print(_line(name, rival, scene, theirs)[0], flush=True)
        ours = run_rbsim(scene, limit, quality)
        ours.save(size, name, f"rbsim {quality}")
        words, depth = _line(name, f"rbsim {quality}", scene, ours)
        ratio = ours.seconds / theirs.seconds
        if ours.share == 1:
            words += f"   {'under ' * (theirs.share < 1)}{ratio:.2f}x Rapier's time"
        if ours.share < 1 or ratio > most_time:
            words += f"  MISSES {most_time}x"
        if depth > MOST_OVERLAP[quality]:
            words += f"  MISSES {MOST_OVERLAP[quality]:.1%}"
        print(words, flush=True)


if __name__ == "__main__":
    options = parse_options(__doc__)
    rbsim.set_threads(1)
    for chosen in options.scene or SCENES:
        race(chosen, options.size, options.limit)
