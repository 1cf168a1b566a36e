"""Energy and momentum: the scene's totals, and how far an island strays from what it should conserve.

Energy is checked against the work done, so its drift is an error of integration whatever the forces are.
"""

from __future__ import annotations

from ..algebra.spatial import NO_WRENCH, Inertia, Wrench, inertia_from, power, wrench_from
from ..algebra.vectors import ZERO, Sym3, cross, dot, norm, trace
from ..dynamics.kinematics import put_vector, vector_at
from ..dynamics.system import System
from ..integrators.stepper import Stepper
from ..language import Record, Scalar, kernel, larger, part, routine, sqrt
from .recording import Output

KINETIC, POTENTIAL, WORK, MOMENTUM, ANGULAR_MOMENTUM, TOTAL_COLUMNS = 0, 1, 2, 3, 6, 9

# A quantity that stays near zero is judged against this share of what it could be.
FLOOR = 1e-3

NO_INERTIA = Inertia(0.0, ZERO, Sym3(0.0, 0.0, 0.0, 0.0, 0.0, 0.0))


class DriftTally(Record):
    """The largest error so far, and the largest size of the quantity."""

    error: Scalar
    scale: Scalar


class Ledger(Record):
    stepper: Stepper
    output: Output
    floats: bool  # angular momentum is then about the centre of mass, and otherwise about the root's pivot
    kept_axes: Sym3  # projects onto the directions in which angular momentum is conserved

    has_begun: bool
    first_energy: Scalar
    first_height_energy: Scalar
    first_momentum: Wrench
    energy: DriftTally
    momentum: DriftTally
    angular_momentum: DriftTally


@kernel
def kinetic_energy(system: System) -> Scalar:
    twice = 0.0
    for link in system.links:
        twice += power(link.velocity, link.inertia * link.velocity)
    for dof in system.dofs:
        twice += dof.rotor_inertia * dof.speed * dof.speed
    return 0.5 * twice


@kernel
def as_one_body(system: System) -> tuple[Inertia, Wrench]:
    """Inertia and momentum about the first link's origin."""
    inertia, momentum = NO_INERTIA, NO_WRENCH
    for link in system.links:
        own, offset = link.inertia * link.velocity, link.pose.position - system.links[0].pose.position
        inertia += inertia_from(link.inertia, offset)
        momentum += wrench_from(own, offset)
    return inertia, momentum


@kernel
def mechanical_energy(system: System) -> Scalar:
    energy = kinetic_energy(system) + system.stored_energy + system.scaled_gravity_energy
    for link in system.links:
        energy -= dot(system.gravity, link.inertia.moment + link.pose.position * link.inertia.mass)
    return energy


@kernel
def note(tally: DriftTally, error: Scalar, scale: Scalar) -> None:
    tally.error, tally.scale = larger(tally.error, error), larger(tally.scale, scale)


@routine
def record_totals(ledger: Ledger) -> None:
    system, output = ledger.stepper.system, ledger.output
    (inertia, momentum), kinetic = as_one_body(system), kinetic_energy(system)
    root = system.links[0].pose.position
    height_energy = system.scaled_gravity_energy - dot(system.gravity, inertia.moment + inertia.mass * root)
    work = ledger.stepper.y[len(ledger.stepper.y) - 1]

    totals = part(output.totals, output.sample * TOTAL_COLUMNS, TOTAL_COLUMNS)
    totals[KINETIC] += kinetic
    totals[POTENTIAL] += height_energy + system.stored_energy
    totals[WORK] += work
    put_vector(totals, MOMENTUM, vector_at(totals, MOMENTUM) + momentum.force)
    put_vector(
        totals, ANGULAR_MOMENTUM, vector_at(totals, ANGULAR_MOMENTUM) + wrench_from(momentum, root).torque
    )

    energy = kinetic + height_energy + system.stored_energy - work
    spin = (
        momentum.torque - cross(inertia.moment / inertia.mass, momentum.force)
        if ledger.floats
        else momentum.torque
    )
    kept = Wrench(spin, momentum.force - system.free_fall * (inertia.mass * system.time))
    if not ledger.has_begun:
        ledger.has_begun = True
        ledger.first_energy, ledger.first_height_energy, ledger.first_momentum = energy, height_energy, kept

    fallen = abs(height_energy - ledger.first_height_energy)
    exchanged = larger(kinetic + abs(system.stored_energy), larger(abs(work), fallen))
    weight_energy = abs(height_energy) + inertia.mass * norm(system.gravity)
    note(ledger.energy, abs(energy - ledger.first_energy), larger(exchanged, FLOOR * weight_energy))
    lost, vigour = kept - ledger.first_momentum, sqrt(2 * abs(kinetic))
    note(ledger.momentum, norm(lost.force), vigour * sqrt(inertia.mass))
    most_spin = vigour * sqrt(trace(inertia.rotational))
    note(ledger.angular_momentum, norm(ledger.kept_axes * lost.torque), larger(norm(spin), FLOOR * most_spin))
