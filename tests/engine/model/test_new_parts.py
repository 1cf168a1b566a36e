"""A new kind of part needs a description, a packer and a kernel, and nothing else has to know it."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest

import rbsim
from rbsim.kernels.algebra.spatial import Wrench
from rbsim.kernels.algebra.vectors import ZERO, Vec3
from rbsim.kernels.forces.applied import AppliedForce, AppliedForces, apply_forces
from rbsim.model.pack_island import Phase
from rbsim.model.parts.registry import PACKERS, Order, packs
from rbsim.run.lockstep import run_in_lockstep
from rbsim.run.simulation import checked_settings
from rbsim.spec.parts import Field, Part, Traits


@dataclass(frozen=True, kw_only=True)
class Breeze(Field):
    traits = Traits(steady=True, branchless=True, external=True)
    parameters: ClassVar = {"breeze": "push"}

    push: float

    def _check(self):
        pass


def pack_breezes(packed):
    rows = [
        {"body": packed.body(name), "wrench": Wrench(ZERO, Vec3(breeze.push, 0.0, 0.0)), "end": np.inf}
        for breeze in packed.island.of(Breeze)
        for name in breeze.bodies
    ]
    packed.add_rows(Phase.FORCE, apply_forces, (AppliedForces, AppliedForce), rows)


@pytest.fixture
def spec():
    before, spec = PACKERS[:], rbsim.Spec()
    packs(Order.FIELDS, Breeze)(pack_breezes)
    for mass in (1, 2):
        spec.add_body(f"{mass} kg", position=(0, mass, 0.1), shapes=[rbsim.Box((0.2,) * 3)], mass=mass)
    spec.add_part(Breeze(body="1 kg", others=("2 kg",), push=3))
    yield spec
    PACKERS[:] = before


def test_a_field_pushes_each_body_in_its_own_island_and_has_its_parameter(spec):
    model = spec.compile()
    found = rbsim.sensitivity(model, 1, parameters=[("2 kg", "breeze")])
    assert len(model.islands) == 2
    for mass in (1, 2):
        assert found.run.velocity(f"{mass} kg")[-1, 0] == pytest.approx(3 / mass)
        assert found.velocity(f"{mass} kg")[-1, 0, 0] == pytest.approx(1 / mass)


def test_a_steady_part_lets_its_bodies_sleep(spec):
    spec.add_body("floor", joint=rbsim.Fixed(), shapes=[rbsim.Plane()])
    assert not rbsim.simulate(spec.compile(), 2).v[-1].any()


def test_a_branchless_part_runs_in_lockstep(spec):
    spec.exclude_collision("1 kg", "2 kg")
    model = spec.compile()
    runs = run_in_lockstep([(model, checked_settings(model, 1, v=np.eye(12)[0] * speed)) for speed in (0, 5)])
    assert [run.v[-1, 0] for run in runs] == pytest.approx([3, 8])


def test_a_part_without_traits_or_without_a_packer_is_refused(spec):
    @dataclass(frozen=True, kw_only=True)
    class Vague(Part):
        def _check(self):
            pass

    class Unpacked(Vague):
        traits = Breeze.traits

    with pytest.raises(TypeError, match="traits"):
        Vague(body="1 kg")
    spec.add_part(Unpacked(body="1 kg"))
    with pytest.raises(rbsim.ModelError, match="Unpacked on '1 kg': no module"):
        spec.compile()
