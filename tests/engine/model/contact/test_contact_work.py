"""Contact pauses within its budget, grows its tables, and keeps within them."""

import numpy as np
import pytest
from concave_scenes import chain, washer
from contact_scenes import add_cubes, grid_mesh, on_floor, pile, pyramid

import rbsim
from rbsim.kernels.contact import slabs
from rbsim.kernels.language import FLOAT, Memory, Record, Table
from rbsim.model.contact import routines
from rbsim.model.contact.room import Room
from rbsim.model.settings import check_settings
from rbsim.run import runner


def new_runner(model, duration):
    return runner.Runner(model, check_settings(model.tree, duration=duration, fps=500))


def a_bit_of_everything():
    """A load that needs Newton's method, a bounce, a loop, a limit, an overlap at the start and a mesh."""
    spec = add_cubes(on_floor(), [(0, 0, 0.5), (0.1, 0, 1.5)])
    add_cubes(spec, [(0, 0.1, 2.4999)], mass=1e4, name="load")
    ball = {"shapes": [rbsim.Sphere(0.1)], "rolling_friction": 0.01, "restitution": 0.5}
    spec.add_body("ball", position=(1, 0, 0.11), joint=rbsim.Free((1, 0, -3)), **ball)
    spec.add_body("rod", position=(2, 0, 0.05), shapes=[rbsim.Box((0.3, 0.1, 0.1))])
    hinge = rbsim.Revolute((0, 1, 0), anchor=(-0.2, 0, 0), limits=(0, 1))
    spec.add_body("tip", "rod", position=(0.4, 0, 0), joint=hinge, shapes=[rbsim.Capsule(0.02, 0.06)])
    spec.add_loop("tip", joint=rbsim.Distance(), other_anchor=(3, 0, 1))
    spec.add_body("shelf", position=(4, 0, 0.1), joint=rbsim.Fixed(), shapes=[grid_mesh(1, 1)])
    spec.add_body("ring", position=(4, 0, 0.11), shapes=[washer(0.05, 0.1, 0.02, 3)])
    spec.add_body("sixth loose body", position=(6, 0, 0.1), shapes=[rbsim.Sphere(0.1)])
    return spec


def run_uncompiled(model, settings, monkeypatch):
    resize = Room.resize
    # Compiled, `is` compares addresses.
    read, records = Table.__getitem__, {}

    def read_once(table, index):
        item = read(table, index)
        return records.setdefault((type(item), item.address), item) if isinstance(item, Record) else item

    monkeypatch.setattr(Table, "__getitem__", read_once)
    monkeypatch.setattr(runner, "new_memory", lambda _: Memory(FLOAT, lambda _: 0))
    monkeypatch.setattr(runner, "bind", lambda routine, record, _: lambda: routine(record))
    with monkeypatch.context() as packing:
        packing.setattr(Room, "resize", lambda room, **lengths: resize(room, **dict.fromkeys(lengths, 1)))
        plain = runner.Runner(model, settings, packs_only=True)
    # A formula works out both sides of a choice.
    with np.errstate(all="ignore"):
        plain.start_contact()
        plain.advance()
    return plain


def test_contact_runs_uncompiled_within_tables_that_grow(monkeypatch):
    model = a_bit_of_everything().compile()
    compiled = new_runner(model, 0.008)
    compiled.advance()
    plain = run_uncompiled(model, compiled.settings, monkeypatch)
    assert min(plain.packed.world.room.lengths.values()) > 1
    assert plain.packed.loose and plain.trajectory().contacts
    assert plain.trajectory().q == pytest.approx(compiled.trajectory().q, abs=1e-7)


def test_a_heap_is_cut_into_slabs_within_its_tables_and_its_lanes_change_little(monkeypatch):
    """Uncompiled code has no lanes, so there no block gets one."""

    def seat_blocks(slab):
        seated.append(slab.count)

    spec, seated = on_floor(), []
    for number in range(70):
        falling = rbsim.Free((0.3 * (-1) ** number, 0, -0.1))
        spec.add_body(str(number), position=(0.2 * number, 0, 0.1), shapes=[rbsim.Sphere(0.1)], joint=falling)
    compiled = new_runner(spec.compile(), 0.004)
    compiled.advance()
    monkeypatch.setattr(routines, "_ABREAST", (seat_blocks, *routines._ABREAST[1:]))
    monkeypatch.setattr(slabs, "LEAST_PAIRS", 20)
    plain = run_uncompiled(compiled.model, compiled.settings, monkeypatch)
    assert plain.packed.world.record.solver.slab_count == 4 and max(seated) > 20
    assert plain.trajectory().v == pytest.approx(compiled.trajectory().v, abs=1e-2)
    assert plain.trajectory().q == pytest.approx(compiled.trajectory().q, abs=1e-4)


@pytest.mark.parametrize(
    ("spec", "duration"),
    [(pyramid(20), 0.01), (chain(20, 30, 100), 0.1), (pile(friction=2, restitution=0.9), 0.3)],
    ids=["pyramid", "chain", "pile"],
)
def test_no_call_does_much_more_than_its_budget(spec, duration):
    run, overdrawn = new_runner(spec.compile(), duration), [0]
    while not run.advance(0):
        overdrawn.append(-run.packed.world.record.budget)
    assert len(overdrawn) > 10 and max(overdrawn) < runner._BUDGET


def test_pausing_at_every_chance_changes_no_bit(monkeypatch):
    model, runs = a_bit_of_everything().compile(), []
    for budget in (1, 1 << 40):
        monkeypatch.setattr(runner, "_BUDGET", budget)
        runs.append(rbsim.simulate(model, 0.3))
    assert np.array_equal(runs[0].q, runs[1].q) and np.array_equal(runs[0].v, runs[1].v)
