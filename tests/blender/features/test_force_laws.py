"""Force laws in Blender's texts, and who may run them."""

import math

import bpy
import pytest
from scenery import add_box, bake, make_body, reopen, select, world_at


def add_damped_box(scene):
    scene.use_gravity = False
    select(box := make_body(add_box(), mass=1, velocity=(2, 0, 0)))
    bpy.ops.rbsim.add_entry(kind="FORCE_LAWS")
    return box, box.rbsim.force_laws[0].text


def test_a_new_law_damps_and_editing_it_outdates_the_bake(scene):
    box, text = add_damped_box(scene)
    bake()
    assert world_at(box, 25)[0, 3] == pytest.approx(2 * (1 - math.exp(-1)))
    assert not scene.rbsim.is_outdated
    text.from_string(text.as_string().replace("-1.0", "-2.0"))
    assert scene.rbsim.is_outdated
    bake()
    assert world_at(box, 25)[0, 3] == pytest.approx(1 - math.exp(-2))


def test_a_law_that_came_with_a_file_runs_only_once_it_is_allowed(scene, tmp_path):
    _, text = add_damped_box(scene)
    witness = tmp_path / "ran"
    text.from_string(f"open({str(witness)!r}, 'w').close()\n{text.as_string()}")
    reopen(tmp_path / "law.blend")
    bpy.ops.rbsim.check_scene()
    with pytest.raises(RuntimeError, match=r"'Box Law\.py', which came with the file"):
        bake()
    assert not witness.exists()
    bpy.ops.rbsim.allow_force_law(text="Box Law.py")
    bake()
    assert witness.exists()


@pytest.mark.parametrize(
    ("source", "problem"), [("def law(:", "SyntaxError"), ("x = 1", "no function named law")]
)
def test_a_broken_law_is_named(scene, source, problem):
    add_damped_box(scene)[1].from_string(source)
    with pytest.raises(RuntimeError, match=f"Force law on 'Box'.*{problem}"):
        bake()
