"""Packing thrusters with their tanks, and the pull of planets."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ...errors import ModelWarning, SimulationError, WarningCode
from ...kernels.forces import planets, thrusters
from ...kernels.language import Table, part
from ...spec.joints import Free
from ...spec.space import STANDARD_GRAVITY, Planet, PlanetGravity, Thruster
from ..mass import propellant_of
from ..pack_island import PackedIsland, Phase
from ..pack_system import sym3, vec3
from .registry import Order, packs

# Of a planet's radius: its poles and its valleys lie above this.
_LOWEST_GROUND = 0.99


def _tanks(packed: PackedIsland) -> tuple[list[str], Table[thrusters.Tank]]:
    """The names of the thrusters that have propellant of their own, and their tanks."""

    def pack() -> tuple[list[str], Table[thrusters.Tank]]:
        owners, rows = [each for each in packed.island.of(Thruster) if each.propellant is not None], []
        for thruster in owners:
            node = packed.setup.tree.nodes[thruster.tank_body or thruster.body]
            _, center, spread = propellant_of(thruster, node.dry, 1.0).placed(packed.frame_in_link(node))
            body = packed.bodies[node]
            rows.append(
                {
                    "body": body,
                    "full": thruster.propellant,
                    "center": vec3(center),
                    "spread": sym3(spread),
                    "gravity_scale": node.body.gravity_scale,
                    "full_link": body.link.own_inertia,
                    "full_body": body.inertia,
                }
            )
        return [thruster.name for thruster in owners], packed.memory.rows(thrusters.Tank, rows)

    return packed.once(thrusters.Tank, pack)


@packs(Order.FORCES, Thruster)
def pack_thrusters(packed: PackedIsland) -> None:
    (owners, tanks), rows = _tanks(packed), []
    for thruster in packed.island.of(Thruster):
        row = {
            "column": packed.setup.tree.thruster_columns[thruster.name],
            "control": packed.controls_of(thruster)[0],
            "body": packed.body(thruster.body),
            "point": vec3(thruster.position),
            "axis": vec3(thruster.axis),
            "max_thrust": thruster.max_thrust,
        }
        if thruster.burns:
            assert thruster.specific_impulse
            if (source := thruster.feed or thruster.name) not in owners:
                raise thruster.error(f"{source!r} is fixed, and it can move. Give it propellant of its own.")
            row["tanks"] = part(tanks, owners.index(source), 1)
            row["flow_per_newton"] = 1 / (STANDARD_GRAVITY * thruster.specific_impulse)
        rows.append(row)
    kinds = thrusters.Nozzles, thrusters.Nozzle
    nozzles = packed.add_rows(Phase.FORCE, thrusters.fire_thrusters, kinds, rows, output=packed.setup.output)
    packed.add(Phase.RECORD, thrusters.record_thrusters, nozzles)
    if owners:
        record = packed.memory.record(thrusters.Tanks, system=packed.system, rows=tanks)
        packed.add(Phase.PREPARE, thrusters.drain_tanks, record)
        packed.add(Phase.FORCE, thrusters.account_for_tanks, record)
        for tank in tanks:
            packed.add_state(tank, "asked")


def attractor_of(planet: Planet) -> planets.Attractor:
    return planets.Attractor(
        vec3(planet.position), vec3(planet.axis), planet.mu, planet.j2 * planet.radius**2
    )


@packs(Order.FIELDS, PlanetGravity)
def pack_planets(packed: PackedIsland) -> None:
    spec, tree = packed.setup.spec, packed.setup.tree
    nodes = [tree.nodes[name] for field in packed.island.of(PlanetGravity) for name in field.bodies]
    rows = [
        {
            "attractor": attractor_of(planet),
            "lowest": _LOWEST_GROUND * planet.radius,
            "hit_at": math.inf,
        }
        for planet in spec.planets
    ]
    attraction = packed.add_rows(
        Phase.FORCE,
        planets.attract,
        (planets.Attraction, planets.Attracted),
        [{"body": packed.bodies[node], "scale": node.body.gravity_scale} for node in nodes],
        planets=packed.memory.rows(planets.PlanetRow, rows),
        tanks=_tanks(packed)[1],
    )
    packed.add(Phase.WATCH, planets.watch_surfaces, attraction)

    def hits() -> Iterator[ModelWarning]:
        for planet, row in zip(spec.planets, attraction.planets, strict=True):
            if (time := float(row.hit_at)) < math.inf:
                body = list(tree.nodes)[row.hit_by]
                message = (
                    f"Body {body!r} is inside the planet {planet.name!r} by {time:.4g} s, and passes through it. "
                    "Start it higher or faster, or give it a fixed shape to land on."
                )
                yield ModelWarning(message, body, time, code=WarningCode.PLANET_HIT)

    def fell_in() -> SimulationError | None:
        for planet in spec.planets:
            for node in (root for root in packed.island.roots if isinstance(root.joint, Free)):
                first = packed.links[node].first_q
                gap = math.dist(packed.stepper.q0.lanes[first : first + 3, 0], planet.position)
                # Nearer than this, its own orbit would take under a microsecond.
                if not gap**3 > 1e-13 * planet.mu:
                    message = f"Body {node.name!r} is at the centre of {planet.name!r}. Start it in an orbit."
                    return SimulationError(message, node.name, float(packed.stepper.start))
        return None

    packed.reviewers.append(hits)
    packed.explainers.append(fell_in)
