"""Mass properties from the meshes and objects that people really have."""

import math

import bpy
import numpy as np
import pytest
from checkout import module
from scenery import (
    CUBE,
    CUBE_FACES,
    add,
    add_box,
    add_mesh,
    bake,
    bake_and_compare,
    make_body,
    mass_of,
    read_spec,
    warnings_shown,
    world_at,
)

import rbsim

FLIPPED = [face[::-1] for face in CUBE_FACES]
BRICK_INERTIA = 6 / 12 * np.diag([0.05, 0.1, 0.13])


def test_an_inward_facing_cube_is_a_cavity():
    hollow = add_mesh("Hollow", [*(2 * CUBE), *CUBE], CUBE_FACES + (np.array(FLIPPED) + 8).tolist())
    assert mass_of(make_body(hollow)).volume == pytest.approx(7)


@pytest.mark.parametrize("faces", [CUBE_FACES, FLIPPED])
@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (1, -1, 1), (-1, -1, -1)])
def test_flipped_normals_and_mirrors_keep_the_mass(faces, scale):
    brick = add_mesh(
        "Brick", CUBE * (0.3, 0.2, 0.1) + (1, 2, 3), faces, scale=scale, rotation_euler=(1, 2, 3)
    )
    found = mass_of(make_body(brick))
    assert found.mass == pytest.approx(6, rel=1e-5)
    np.testing.assert_allclose(found.center_of_mass, np.multiply(scale, (1, 2, 3)), atol=1e-6)
    np.testing.assert_allclose(found.inertia, BRICK_INERTIA, atol=1e-6)


def _open_box():
    return add_mesh("Open", CUBE + (2, 0, 0), CUBE_FACES[1:])  # noqa: RUF005


def _plane():
    bpy.ops.mesh.primitive_plane_add()
    return bpy.context.object


def _suzanne():
    bpy.ops.mesh.primitive_monkey_add()
    return bpy.context.object


@pytest.mark.parametrize("make", [_open_box, _plane, _suzanne])
def test_an_open_mesh_bakes_with_a_warning_that_names_it(make):
    obj = make_body(make(), angular_velocity=(1, 2, 3))
    with pytest.warns(rbsim.ModelWarning):
        found = mass_of(obj)
    vertices = np.array([vertex.co for vertex in obj.data.vertices])
    assert found.mass > 0
    assert (vertices.min(axis=0) - 1e-9 <= found.center_of_mass).all()
    assert (found.center_of_mass <= vertices.max(axis=0) + 1e-9).all()
    bake()
    assert repr(obj.name) in warnings_shown()
    assert "shell" in warnings_shown()


def test_a_small_mesh_far_from_its_origin_keeps_its_inertia():
    # Powers of two, which Blender's vertices hold exactly.
    size = np.array([4, 2, 1]) / 256
    near, far = (make_body(add_box(size=size, center=(x, x, x))) for x in (0, 1024))
    np.testing.assert_allclose(mass_of(far).inertia, mass_of(near).inertia, rtol=1e-9, atol=1e-18)


def test_a_compound_far_from_the_world_origin_stays_balanced():
    hub = make_body(add("Hub", location=(5000, -3000, 100), rotation_euler=(0.3, 0.4, 0.5)))
    for side in (-1, 1):
        add_box(parent=hub, location=(0.123 * side, 0, 0))
    np.testing.assert_allclose(mass_of(hub).center_of_mass, 0, atol=1e-10)


def test_parts_count_unless_switched_off_or_bodies_themselves():
    body = make_body(add_box(), density=500)
    rider = add_box(parent=add("Between", parent=body), location=(1, 0, 0))
    make_body(add_box(parent=body, location=(0, 5, 0)))
    assert mass_of(body).mass == pytest.approx(6)
    np.testing.assert_allclose(mass_of(body).center_of_mass, (0.5, 0, 0), atol=1e-7)
    rider.rbsim.use_shape = False
    assert mass_of(body).mass == pytest.approx(3)


def test_setting_the_mass_overrides_the_density():
    body = make_body(add_box(), mass=12, density=7850)
    np.testing.assert_allclose(mass_of(body).inertia, 2 * BRICK_INERTIA, atol=1e-7)
    body.rbsim.use_mass = False
    assert mass_of(body).mass == pytest.approx(47.1)


def test_modifiers_count():
    body = make_body(add_box())
    array = body.modifiers.new("Array", "ARRAY")
    array.count, array.relative_offset_displace = 3, (2, 0, 0)
    assert mass_of(body).mass == pytest.approx(18)
    bake_and_compare(body)


def test_curves_and_text_can_be_bodies():
    bpy.ops.curve.primitive_bezier_circle_add(radius=1)
    ring = make_body(bpy.context.object, angular_velocity=(1, 2, 3))
    ring.data.bevel_depth, ring.data.bevel_resolution = 0.1, 16
    bpy.ops.object.text_add()
    text = make_body(bpy.context.object, angular_velocity=(1, 2, 3))
    text.data.body, text.data.extrude = "I", 0.1
    bpy.context.view_layer.update()
    assert mass_of(ring).volume == pytest.approx(2 * math.pi**2 * 0.1**2, rel=0.02)
    assert mass_of(text).volume == pytest.approx(np.prod(text.dimensions), rel=0.02)
    bake_and_compare(ring, text)


def test_a_modifier_on_a_curve_does_not_count_it_twice():
    bpy.ops.curve.primitive_bezier_circle_add(radius=1)
    ring = make_body(bpy.context.object)
    ring.data.bevel_depth = 0.1
    plain = mass_of(ring).volume
    ring.modifiers.new("Triangulate", "TRIANGULATE")
    assert mass_of(ring).volume == pytest.approx(plain)


def test_linked_mesh_data_serves_bodies_of_different_sizes():
    small = make_body(add_box())
    large = make_body(add("Large", small.data, scale=(2, 2, 2), location=(3, 0, 0)))
    assert (mass_of(small).mass, mass_of(large).mass) == pytest.approx((6, 48))
    bake_and_compare(small, large)


def test_an_instanced_collection_counts():
    kit = bpy.data.collections.new("Kit")
    brick = add_box(location=(1, 0, 0))
    bpy.context.scene.collection.objects.unlink(brick)
    kit.objects.link(brick)
    body = make_body(add("Instance", instance_type="COLLECTION", instance_collection=kit, location=(0, 4, 0)))
    assert mass_of(body).mass == pytest.approx(6)
    np.testing.assert_allclose(mass_of(body).center_of_mass, (1, 0, 0), atol=1e-6)


def test_an_empty_with_a_typed_mass_is_a_simple_pendulum(scene):
    bob = make_body(add("Bob"), joint="REVOLUTE", axis=(0, 1, 0), anchor=(0, 0, 2), mass=3, speed=0.001)
    run = bake_and_compare(bob)
    rate = math.sqrt(9.81 / 2)
    np.testing.assert_allclose(run.q[:, 0], 0.001 / rate * np.sin(rate * run.time), atol=1e-9)


def test_a_free_empty_with_a_typed_mass_and_inertia_falls():
    body = make_body(add("Marker"), mass=2, inertia=(1, 2, 2.5))
    assert bake_and_compare(body).position("Marker")[-1, 2] == pytest.approx(-9.81 / 2)


@pytest.mark.parametrize("joint", ["FREE", "PLANAR", "SPHERICAL", "REVOLUTE"])
def test_an_empty_with_only_a_mass_spins_as_a_small_ball_and_says_so(joint):
    body = make_body(add("Marker"), mass=2, joint=joint, speed=1, angular_velocity=(0, 0, 1))
    bake()
    assert "'Marker' has a mass but no shape" in warnings_shown()
    world = world_at(body, 25)
    assert world[:2, 0] == pytest.approx((math.cos(1), math.sin(1)), abs=1e-6)
    assert world[2, 3] == pytest.approx(-9.81 / 2 if joint == "FREE" else 0, abs=1e-6)


def test_a_primitive_follows_the_scale_and_stays_exact():
    bpy.ops.mesh.primitive_cylinder_add(radius=0.1, depth=0.4, vertices=16)
    body = make_body(bpy.context.object, shape="CYLINDER")
    body.scale = (2, 2, -3)
    (shape,) = read_spec().bodies[body.name].shapes
    assert isinstance(shape, rbsim.Cylinder)
    assert (shape.radius, shape.length) == pytest.approx((0.2, 1.2), rel=1e-12)


def test_a_squashed_primitive_counts_as_its_mesh_and_says_so():
    bpy.ops.mesh.primitive_cylinder_add(radius=1, depth=1, vertices=64)
    body = make_body(bpy.context.object, shape="CYLINDER")
    body.scale = (1, 1.05, 1)
    with pytest.warns(rbsim.ModelWarning, match="'Cylinder' is stretched"):
        assert mass_of(body).volume == pytest.approx(1.05 * math.pi, rel=0.002)


def test_the_panel_readout_has_the_mass_properties_or_the_trouble():
    measure = module("rbsim_addon.status.readout").measure
    found = measure(bpy.context, make_body(add_box(center=(1, 0, 0))))
    assert (found.mass, *found.center_of_mass) == pytest.approx((6, 1, 0, 0), abs=1e-5)
    assert found.principal_moments == pytest.approx(BRICK_INERTIA.diagonal(), rel=1e-5)
    assert (
        "'Flat' is scaled to nothing"
        in measure(bpy.context, make_body(add_box("Flat", scale=(1, 1, 0)))).note
    )


def test_objects_that_share_a_mesh_each_weigh_what_they_show():
    plain = make_body(add_box("Plain", (0.1, 0.1, 0.1)))
    plain.shape_key_add()
    for point in plain.shape_key_add().data:
        point.co.z *= 4
    plain.data.shape_keys.key_blocks[1].value = 0
    _, _, doubled, pinned = others = [
        make_body(add(name, plain.data, location=(place, 0, 0)))
        for place, name in enumerate(("Twin", "Scaled", "Doubled", "Pinned"), start=1)
    ]
    others[1].scale.x = 3
    doubled.modifiers.new("Array", "ARRAY").relative_offset_displace = (2, 0, 0)
    pinned.active_shape_key_index, pinned.show_only_shape_key = 1, True
    assert [mass_of(obj).mass for obj in (plain, *others)] == pytest.approx([1, 1, 3, 2, 4])
