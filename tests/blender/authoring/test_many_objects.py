"""Converting Blender's own rigid bodies, which are also the reference, and setting up a selection."""

import bpy
import numpy as np
import pytest
from scenery import add, add_box, add_tumbler, bake, make_body, read_spec, world_at


def rigid(obj, kind="ACTIVE", **settings):
    bpy.context.view_layer.objects.active = obj
    bpy.ops.rigidbody.object_add(type=kind)
    for name, value in {
        "linear_damping": 0,
        "angular_damping": 0,
        "collision_shape": "BOX",
        **settings,
    }.items():
        setattr(obj.rigid_body, name, value)
    return obj


def constrain(kind, first, second, location, turn=(0, 0, 0), **settings):
    empty = bpy.context.view_layer.objects.active = add(kind.title(), location=location, rotation_euler=turn)
    bpy.ops.rigidbody.constraint_add(type=kind)
    for name, value in {"object1": first, "object2": second, **settings}.items():
        setattr(empty.rigid_body_constraint, name, value)


def limited(freedom, lower, upper):
    return {f"use_limit_{freedom}": True, f"limit_{freedom}_lower": lower, f"limit_{freedom}_upper": upper}


def assert_moves_alike(obj, tolerance):
    bpy.context.scene.rigidbody_world.substeps_per_frame = 50
    theirs = np.array([world_at(obj, frame) for frame in range(1, 19)])
    assert np.abs(theirs[-1] - theirs[0]).max() > 4 * tolerance
    assert bpy.ops.rbsim.convert_rigid_bodies() == {"FINISHED"}
    bake()
    assert np.array([world_at(obj, frame) for frame in range(1, 19)]) == pytest.approx(theirs, abs=tolerance)


LOCKED = {
    name: value
    for freedom in ("lin_x", "lin_y", "lin_z", "ang_x", "ang_z")
    for name, value in limited(freedom, 0, 0).items()
}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("kind", "turn", "settings"),
    [
        ("POINT", (0, 0, 0), {}),
        ("HINGE", (1.4, 0, 0), limited("ang_z", -0.3, 0.6)),
        ("SLIDER", (0, 1, 0), limited("lin_x", -0.2, 0.5)),
        ("PISTON", (0, 0, 1.5), limited("lin_x", 0, 0) | limited("ang_x", -0.3, 0.6)),
        ("GENERIC", (0, 0, 0), LOCKED | limited("ang_y", -0.3, 0.6)),
        ("GENERIC_SPRING", (0, 0, 0), LOCKED | limited("ang_y", -0.3, 0.6)),
    ],
)
def test_a_converted_joint_moves_as_it_did_in_blender(kind, turn, settings, order):
    post = rigid(
        add_box("Post", location=(0, 1, 0), rotation_euler=(0.2, 0.3, 0), scale=(1, 2, 1)), "PASSIVE"
    )
    arm = rigid(add_box("Arm", location=(0.8, 0, 0), rotation_euler=(0.3, 0, 0.2)))
    constrain(kind, *(post, arm)[::order], (0, 0, 0), turn, **settings)
    assert_moves_alike(arm, 0.04)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("kind", "freedom", "turn"), [("HINGE", "ang", (0, np.pi / 2, 0)), ("SLIDER", "lin", (0, 0, 0))]
)
def test_a_converted_motor_drives_the_same_way(kind, freedom, turn, order):
    ends = (rigid(add_box("Post", location=(0, 1, 0)), "PASSIVE"), wheel := rigid(add_box("Wheel")))[::order]
    constrain(kind, *ends, (0, 0, 0), turn)
    motor = {f"use_motor_{freedom}": True, f"motor_{freedom}_target_velocity": 1}
    motor[f"motor_{freedom}_max_impulse"] = 2 if freedom == "lin" else 0.008
    constrain("MOTOR", *ends, (0, 0, 0), **motor)
    assert_moves_alike(wheel, 0.04)


def test_a_converted_box_slides_down_a_slope_as_it_did():
    rigid(add_box("Slope", (9, 2, 0.2), rotation_euler=(0, 0.6, 0)), "PASSIVE", friction=0.4)
    box = rigid(
        add_box(location=0.15 * np.array([np.sin(0.6), 0, np.cos(0.6)]), rotation_euler=(0, 0.6, 0)),
        friction=0.8,
    )
    assert_moves_alike(box, 0.04)


def test_what_does_not_carry_over_is_listed_and_a_closed_chain_gets_a_loop(scene):
    post, left, right = (
        rigid(add_box(name, location=(x, 0, 0))) for x, name in enumerate(("Post", "Left", "Right"))
    )
    post.rigid_body.type, left.rigid_body.linear_damping = "PASSIVE", 0.1
    constrain("POINT", post, left, (0.5, 0, 0), use_breaking=True)
    constrain("POINT", left, right, (1.5, 0, 0))
    constrain("POINT", right, post, (2.5, 0, 0))
    constrain("PISTON", left, right, (1.5, 0, 0))
    bpy.ops.rbsim.convert_rigid_bodies()
    assert scene.rbsim.conversion_notes.splitlines() == [
        "No joint has the freedoms of this constraint, so it is left out: 'Piston'.",
    ]
    spec = read_spec()
    assert len(spec.loops) == 1
    assert (spec.bodies["Left"].damping, spec.bodies["Left"].break_force) == pytest.approx(
        (-np.log(0.9), 2400)
    )
    with pytest.raises(RuntimeError, match="not yet converted"):
        bpy.ops.rbsim.convert_rigid_bodies()


def test_a_converted_joint_leaves_no_dependency_cycle(scene, capfd):
    post, arm = (
        rigid(add_box("Post", location=(0, 1, 0)), "PASSIVE"),
        rigid(add_box("Arm", location=(0.8, 0, 0))),
    )
    constrain("HINGE", post, arm, (0, 0, 0), (1.4, 0, 0))
    bpy.ops.rbsim.convert_rigid_bodies()
    bake()
    assert arm.parent == post
    assert "cycle" not in "".join(capfd.readouterr()).lower()


def test_damping_locks_and_a_keyed_speed_carry_over(scene):
    box = rigid(add_box(lock_location=(True, False, False)), linear_damping=0.9)
    scene.gravity = (5, 3, -5)
    for frame, scene.rigidbody_world.time_scale in ((5, 1), (12, 0.5)):
        scene.keyframe_insert("rigidbody_world.time_scale", frame=frame)
    assert_moves_alike(box, 0.02)


@pytest.mark.parametrize(("threshold", "holds"), [(0.007, False), (0.009, True)])
def test_a_constraint_breaks_where_blenders_does(threshold, holds):
    post, load = rigid(add_box("Post", location=(0, 0, 1)), "PASSIVE"), rigid(add_box("Load"))
    constrain("POINT", post, load, (0, 0, 0.5), use_breaking=True, breaking_threshold=threshold)
    bpy.context.scene.rigidbody_world.substeps_per_frame = 50
    assert [world_at(load, frame)[2, 3] > -0.1 for frame in range(1, 19)][-1] == holds
    bpy.ops.rbsim.convert_rigid_bodies()
    bake()
    assert (world_at(load, 18)[2, 3] > -0.1) == holds


def test_a_keyed_release_becomes_a_hand_over():
    box = rigid(add_box())
    for frame, box.rigid_body.kinematic in ((1, True), (6, False)):
        box.rigid_body.keyframe_insert("kinematic", frame=frame)
    assert bpy.ops.rbsim.convert_rigid_bodies() == {"FINISHED"}
    bake()
    # Blender's own is no reference here: its threads let go after frame 5 as a rule, and now and then after 6.
    frames = np.arange(1, 19)
    fall = -9.81 / 2 * (np.maximum(frames - 5, 0) / 24) ** 2
    assert [world_at(box, frame)[2, 3] for frame in frames] == pytest.approx(fall, abs=1e-5)


def test_the_selection_becomes_bodies_and_takes_the_active_ones_settings():
    source, hook = add_tumbler(), add("Hook")
    others = [add_box("A"), make_body(add_box("B"), mass=3, restitution=0.5)]
    source.rbsim.springs.add().other, source.rbsim.friction = hook, 0.9
    source.rbsim.upper_limit, source.rbsim.use_upper_limit = 2, False
    for obj in (source, *others):
        obj.select_set(True)
    bpy.ops.rbsim.make_bodies(joint="FIXED")
    assert [body.joint.nv for body in read_spec().bodies.values()] == [0, 0, 0]
    bpy.context.view_layer.objects.active, source.rbsim.joint = source, "FREE"
    bpy.ops.rbsim.copy_settings(kinds={"COLLISION"})
    assert (others[1].rbsim.restitution, others[1].rbsim.mass, others[1].rbsim.joint) == (0, 3, "FIXED")
    bpy.ops.rbsim.copy_settings(kinds={"MASS", "JOINT", "START", "FORCES", "MOTOR"})
    spec = read_spec()
    assert len({(body.joint, body.mass, body.friction) for body in spec.bodies.values()}) == 1
    assert (len(spec.springs), others[0].rbsim.upper_limit, others[0].rbsim.use_upper_limit) == (3, 2, False)
