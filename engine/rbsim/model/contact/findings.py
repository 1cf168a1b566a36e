"""What a run with contact has to tell: its impacts, and bodies that lie in one another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...errors import ModelWarning, WarningCode
from ...geometry.winding import Indices
from ...kernels.collision.manifold import MOST_POINTS
from ...kernels.contact.world import CRUSH, Finding, World
from ...kernels.language import part
from ...spec.checks import Array
from ..tree import Node
from .plan import ContactPlan, are_one_mechanism

EVENT_COLUMNS = 9
# Of the smaller body's size: an overlap worth a warning at the start.
_START_OVERLAP = 2e-3
# Of an overlap at the start: how deep it must get to be a crush.
_DEEPER = 1.2
# In seconds after a body appears: an overlap then is one that it came with.
_EASING_TIME = 0.25
# Of its size: how deep an animation may have a body in another when it lets go. Feet always are a little.
_RELEASED_IN = 0.3
_NAMED_PAIRS = 5


def events_of(world: World, until: float) -> Array:
    """Rows of time, two bodies, point, and impulse on the first. The shapes of two bodies make one row."""
    words = world.events.lanes[: world.event_count]
    rows = np.hstack([words[:, :3], words[:, 3 :: (words.shape[1] - 3) // 6]])[words[:, 0] <= until]
    swapped = rows[:, 1] < rows[:, 2]
    rows[swapped, 1:3], rows[swapped, 6:] = rows[swapped, 2:0:-1], -rows[swapped, 6:]
    keys, owners = np.unique(rows[:, :3], axis=0, return_inverse=True)
    weights, sums = np.linalg.norm(rows[:, 6:], axis=1, keepdims=True), np.zeros((len(keys), 7))
    np.add.at(sums, owners.ravel(), np.hstack([rows[:, 3:6] * weights, rows[:, 6:], weights]))
    return np.hstack([keys, sums[:, :3] / sums[:, 6:], sums[:, 3:6]])


def colliders_of(world: World, side: str, slots: Indices) -> Indices:
    """The index of the collider on side "a" or "b" of some pairs."""
    colliders = world.colliders
    return (world.pool.pairs.column(side)[slots] - colliders.address) // colliders.lanes.strides[0]


def _loaded_points(world: World) -> tuple[Indices, Array, Array]:
    """For each point that bears a force in the present tick: its pair's slot, its place, and its normal force."""
    pool, colliders = world.pool, world.colliders
    pairs, slots = pool.pairs, np.flatnonzero(pool.pairs.column("slot"))
    counts = pairs.column("count")[slots] * (pairs.column("may_touch")[slots] != 0)
    pair, place = np.nonzero(np.arange(MOST_POINTS) < counts[:, None])
    points = slots[pair] * MOST_POINTS + place
    forces = pool.points.columns("force")[points]
    is_loaded = forces.any(axis=1)
    slots, points = slots[pair[is_loaded]], points[is_loaded]
    # A pose ends with its position.
    origins = colliders.columns("pose")[colliders_of(world, "a", slots), 9:]
    presses = abs((forces[is_loaded] * pool.points.columns("normal")[points]).sum(axis=1))
    return slots, origins + pool.points.columns("offset")[points], presses


def points_of(world: World) -> Array:
    """(points, 3) in the world: those that bear a force in the present tick."""
    return _loaded_points(world)[1]


def presses_of(world: World) -> Array:
    """Rows of two bodies, the centre of pressure between them, and the force on the first, in the present tick."""
    slots, places, presses = _loaded_points(world)
    pairs, owners = np.unique(slots, return_inverse=True)
    sides = [
        [world.colliders[index].body.index for index in colliders_of(world, side, pairs).tolist()]
        for side in "ab"
    ]
    bodies, weights = np.transpose(sides).reshape(-1, 2), np.maximum(presses, 1e-300)[:, None]
    keys, rows = np.unique(np.sort(bodies)[:, ::-1], axis=0, return_inverse=True)
    sums, signs = np.zeros((len(keys), 7)), np.sign(bodies[:, :1] - bodies[:, 1:])
    np.add.at(sums[:, :4], rows.ravel()[owners], np.hstack([places * weights, weights]))
    np.add.at(sums[:, 4:], rows.ravel(), signs * world.pool.pairs.columns("load")[pairs, 3:])
    return np.hstack([keys, sums[:, :3] / sums[:, 3:4], sums[:, 4:]])


def start_overlaps(world: World) -> dict[tuple[int, int], float]:
    """How deep bodies lie in one another after the first pair update, by their indices and the deepest first."""
    colliders, slots = world.colliders, np.flatnonzero(world.pool.pairs.column("count"))
    depths = -world.pool.points.column("gap")[slots * MOST_POINTS]
    if not (depths > 0).any():
        return {}
    a, b = (colliders_of(world, side, slots) for side in "ab")
    deep = np.flatnonzero(depths > _START_OVERLAP * np.minimum(*colliders.column("size")[[a, b],]))
    found: dict[tuple[int, int], float] = {}
    for at in deep[np.argsort(-depths[deep], kind="stable")]:
        first, second = sorted((colliders[a[at]].body.index, colliders[b[at]].body.index))
        found.setdefault((first, second), float(depths[at]))
    return found


class Overlaps:
    """The bodies that lie in one another at the start of a run, or are forced to later."""

    def __init__(
        self, world: World, nodes: Sequence[Node], plan: ContactPlan, at_start: dict[tuple[int, int], float]
    ) -> None:
        self._plan = plan
        self._world, self._nodes, self.depths = world, nodes, at_start
        self._at_start = {self._pair(*pair): depth for pair, depth in at_start.items()}
        self.within_mechanisms = [pair for pair in self._at_start if are_one_mechanism(*pair)]

    def _pair(self, first: int, second: int) -> tuple[Node, Node]:
        return self._nodes[min(first, second)], self._nodes[max(first, second)]

    def review(self) -> Iterator[ModelWarning]:
        loose = [pair for pair in self._at_start if not are_one_mechanism(*pair)]
        for pairs, code, outcome in (
            (
                self.within_mechanisms,
                WarningCode.MECHANISM_OVERLAP,
                "They are parts of one mechanism, so they pass through each other in this run.",
            ),
            (
                loose,
                WarningCode.START_OVERLAP,
                "They are eased apart without gaining speed. Move them apart, or turn their collision off.",
            ),
        ):
            if pairs:
                named = [
                    f"{a.name!r} and {b.name!r} by {self._at_start[a, b]:.3g} m"
                    for a, b in pairs[:_NAMED_PAIRS]
                ]
                more = f"; and {len(pairs) - _NAMED_PAIRS} more pairs" if len(pairs) > _NAMED_PAIRS else ""
                message = f"Bodies overlap at the start: {'; '.join(named)}{more}. {outcome}"
                yield ModelWarning(message, pairs[0][1].name, 0.0, code=code)

        yield from self._later()

    def _later(self) -> Iterator[ModelWarning]:
        """A warning for each pair of bodies that was crushed, and for each other one whose solve failed."""
        crushes: dict[tuple[Node, Node], list[Finding]] = {}
        failures: dict[tuple[Node, Node], Finding] = {}
        crowded: dict[tuple[Node, Node], Finding] = {}
        for finding in part(self._world.findings, 0, self._world.finding_count):
            # The world is no body, and stands as the other.
            pair = self._pair(
                *(index if index >= 0 else finding.body for index in (finding.body, finding.other))
            )
            if any(
                node.body.appears_at and finding.time < node.body.appears_at + _EASING_TIME for node in pair
            ):
                crowded.setdefault(pair, finding)
            elif finding.kind != CRUSH:
                failures.setdefault(pair, finding)
            elif finding.depth > _DEEPER * self._at_start.get(pair, 0.0):
                crushes.setdefault(pair, []).append(finding)
        for (node, other), finding in list(crowded.items())[:1]:
            more = f", as do {len(crowded) - 1:,} more pairs" * (len(crowded) > 1)
            message = (
                f"{node.name!r} and {other.name!r} lie deep in one another as one appears{more}. They are eased apart, "
                "which is slow. Give them more room or more time."
            )
            yield ModelWarning(message, other.name, float(finding.time), code=WarningCode.START_OVERLAP)
        for (node, other), found in crushes.items():
            time, depth = float(found[0].time), max(finding.depth for finding in found)
            freed = {own: self._plan.yields_from[own] for own in (node, other)}
            released = [
                own for own, since in freed.items() if since > 0 and abs(time - since) < self._world.tick
            ]
            if released and depth <= _DEEPER * found[0].depth:
                if depth > _RELEASED_IN * min(
                    self._plan.sizes[own.carrier] for own in released if own.carrier
                ):
                    message = (
                        f"{node.name!r} and {other.name!r} overlap by {depth:.2g} m as physics takes over at "
                        f"{time:.3g} s. They are eased apart. Animate them further apart."
                    )
                    yield ModelWarning(message, other.name, time, code=WarningCode.START_OVERLAP)
                continue
            message = (
                f"{node.name!r} and {other.name!r} were forced deep into one another at {time:.3g} s, by {depth:.2g} m "
                "or more. Look for an animation or a motor that leaves them no room."
            )
            yield ModelWarning(message, other.name, time, code=WarningCode.DEEP_OVERLAP)
        crushed = {node for pair in crushes for node in pair if node.carrier}
        for (node, other), finding in failures.items():
            if crushed.isdisjoint((node, other)):
                named = " and ".join(dict.fromkeys((repr(node.name), repr(other.name))))
                message = (
                    f"The contacts and joints of {named} could not all be satisfied at {finding.time:.3g} s, so they "
                    "may overlap or slip there. Look for an animation, a loop or a limit that leaves them no room."
                )
                yield ModelWarning(
                    message, other.name, float(finding.time), code=WarningCode.CONTACT_UNSOLVED
                )
