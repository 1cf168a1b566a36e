"""MJCF files mean here what they mean to MuJoCo."""

import contextlib
import importlib.util
import itertools
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
from mjcf_files import KINDS, write_kind
from PIL import Image

import rbsim
from rbsim.formats.meshes.png import levels_of

pytestmark = pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")
STEP = 1e-8


def folder_of(package):
    return Path(importlib.util.find_spec(package).submodule_search_locations[0])


def published():
    for folder in map(folder_of, ("gymnasium", "dm_control")):
        for path in sorted(folder.rglob("*.xml")):
            if b"<mujoco" in path.read_bytes():
                yield pytest.param(path, id=path.relative_to(folder.parent).as_posix())


def theirs(path):
    # Or it would write a log into the working folder.
    mujoco.set_mju_user_warning(lambda _: None)
    return mujoco.MjModel.from_xml_path(str(path))


def both(tmp_path, inside):
    (path := tmp_path / "model.xml").write_text(f"<mujoco>{inside}</mujoco>")
    return rbsim.load_mjcf(path), theirs(path)


def random_state(peer, rng):
    q = peer.qpos0.copy()
    mujoco.mj_integratePos(peer, q, rng.normal(size=peer.nv), 0.7)
    for joint in np.flatnonzero(peer.jnt_limited & (peer.jnt_type >= int(mujoco.mjtJoint.mjJNT_SLIDE))):
        q[peer.jnt_qposadr[joint]] = rng.uniform(*peer.jnt_range[joint])
    return q, rng.normal(size=peer.nv)


def unconstrained(spec):
    """What is left for MuJoCo's qacc_smooth."""
    bare = spec.emptied()
    for body in spec.bodies.values():
        cleared = {"friction": 0.0, "cone": None, "twist": None}
        joint = replace(body.joint, **{key: cleared[key] for key in cleared.keys() & vars(body.joint)})
        bare.put_body(replace(body, joint=joint, collides=False))
    for part in spec.parts:
        if isinstance(part, rbsim.Tendon):
            bare.add_part(replace(part, limits=None))
        elif not part.traits.constrains:
            bare.add_part(part)
    return bare


def relative(ours, wanted):
    return np.abs(ours - wanted).max(initial=0) / (np.abs(wanted).max(initial=0) or 1)


def differences(spec, peer, seed=0):
    """The largest relative ones, at a random state."""
    rng, model, data = np.random.default_rng(seed), unconstrained(spec).compile(), mujoco.MjData(peer)
    assert (model.nq, model.nv, len(model.control_names)) == (peer.nq, peer.nv, peer.nu)
    q, v = data.qpos[:], data.qvel[:] = random_state(peer, rng)
    data.ctrl[:] = controls = rng.normal(size=peer.nu)
    for joint in range(peer.njnt):
        assert model.dof_names[peer.jnt_dofadr[joint]].startswith(peer.joint(joint).name)
    for index, name in enumerate(model.control_names):
        assert peer.actuator(index).name in ("", name)
    peer.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONSTRAINT)
    mujoco.mj_forward(peer, data)
    ours = [
        model.body_names.index(peer.body(index).name or f"body {index}") for index in range(1, peer.nbody)
    ]
    positions, turns = (rows[ours] for rows in model.forward_kinematics(q))
    signs = np.sign((turns * data.xquat[1:]).sum(axis=1, keepdims=True))
    found = {"pose": max(relative(positions, data.xpos[1:]), relative(turns * signs, data.xquat[1:]))}
    if not peer.nv:
        return found
    matrix = np.array([mass_column(peer, data, column) for column in np.eye(peer.nv)])
    found["mass"] = relative(model.mass_matrix(q), matrix)
    run = rbsim.simulate(
        model, STEP, q=q, v=v, controls=controls if peer.nu else None, integrator="euler", step=STEP
    )
    acts = np.array([bool(drive.gain or any(drive.gain_slopes)) for drive in spec.drives], dtype=bool)
    efforts = data.actuator_force.copy()
    for index, joint in enumerate(peer.actuator_trnid[:, 0]):
        # A joint's own limit is part of our effort.
        if peer.actuator_trntype[index] == int(mujoco.mjtTrn.mjTRN_JOINT) and peer.jnt_actfrclimited[joint]:
            efforts[index] = data.qfrc_actuator[peer.jnt_dofadr[joint]] / peer.actuator_gear[index, 0]
    found["effort"] = relative(run.efforts[0][acts], efforts[acts])
    peer.actuator_gainprm[~acts] = peer.actuator_biasprm[~acts] = 0
    mujoco.mj_forward(peer, data)
    found["acceleration"] = relative((run.v[-1] - run.v[0]) / STEP, data.qacc_smooth)
    return found


def mass_column(peer, data, column):
    product = np.zeros(peer.nv)
    mujoco.mj_mulM(peer, data, product, column)
    return product


def assert_alike(spec, peer, seed=0):
    # MuJoCo keeps a mesh's vertices in single precision, and our acceleration is a difference over one step.
    bounds = {"pose": 1e-9, "mass": 1e-7 if peer.nmesh else 1e-9, "effort": 1e-9, "acceleration": 1e-6}
    for what, difference in differences(spec, peer, seed).items():
        assert difference < bounds[what], what


@pytest.mark.parametrize("path", list(published()))
def test_a_published_model_is_mujocos_and_runs(path):
    try:
        peer = theirs(path)
    except ValueError:
        # What MuJoCo refuses may load, but may raise nothing else.
        with contextlib.suppress(rbsim.ModelError):
            assert rbsim.load_mjcf(path, meshes=False).bodies
        return
    spec = rbsim.load_mjcf(path)
    assert_alike(spec, peer)
    if 0 < peer.nv < 120:
        assert np.isfinite(rbsim.simulate(spec.compile(), 0.02 if peer.nv < 70 else 0.002).q).all()


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_of_each_kind_is_mujocos(kind, tmp_path):
    path = write_kind(tmp_path, kind)
    spec, peer = rbsim.load_mjcf(path), theirs(path)
    for seed in range(3):
        assert_alike(spec, peer, seed)
    for index, key in enumerate(spec.keyframes.values()):
        assert np.r_[key] == pytest.approx(
            np.r_[peer.key_qpos[index], peer.key_qvel[index], peer.key_ctrl[index]]
        )


def run_both(spec, peer, duration, controls=None):
    run, data = rbsim.simulate(spec.compile(), duration, controls=controls), mujoco.MjData(peer)
    data.qpos[:], data.ctrl[:] = run.q[0], run.controls[0]
    mujoco.mj_step(peer, data, round(duration / peer.opt.timestep))
    mujoco.mj_forward(peer, data)
    return run, data


@pytest.mark.parametrize(
    ("kind", "keyframe", "controls", "within"),
    [
        ("arm", "home", [-0.5, 1, 100], 1e-4),
        ("dog", "home", None, 0.01),
        ("gripper", None, [150], 0.02),
        ("drone", "hover", [3.5, 3.49, 3.5, 3.51], 0.01),
        ("hand", None, [0.1, 0.2, *[0.5, 1.5] * 4], 0.05),
    ],
)
def test_each_kind_goes_where_it_does_in_mujoco(kind, keyframe, controls, within, tmp_path):
    """MuJoCo's contacts, limits, loops and dry friction are soft, which is the difference that is allowed."""
    path = write_kind(tmp_path, kind)
    run, data = run_both(rbsim.load_mjcf(path, keyframe=keyframe), theirs(path), 1, controls)
    assert np.abs(run.q[-1] - run.q[0]).max() > 4 * within
    assert run.q[-1] == pytest.approx(data.qpos, abs=within)


def test_sensors_read_what_mujocos_do(tmp_path):
    frames = "".join(
        f'<frame{tag} name="{tag} {kind}" objtype="{kind}" objname="it"/>'
        for tag, kind in itertools.product(
            ("pos", "quat", "linvel", "angvel"), ("site", "geom", "body", "xbody")
        )
    )
    tags = ("gyro", "accelerometer", "velocimeter", "force", "torque", "rangefinder")
    spec, peer = both(
        tmp_path,
        f"""<option timestep="1e-4" integrator="RK4"/><worldbody><geom type="plane" size="9 9 1" pos="0 0 -3"/>
        <body><joint axis="1 0 0.3"/><geom size="0.1" pos="0 0.3 0"/>
        <body name="it" pos="0 0.5 0.1" euler="10 0 20"><joint name="it" axis="0 1 1"/>
        <inertial mass="2" pos="0.2 0 0.1" euler="5 50 9" diaginertia="0.1 0.2 0.25"/>
        <geom name="it" size="0.1" pos="0.1 0 0" euler="9 8 7"/><site name="it" pos="0.1 0.2 0.3" euler="170 20 30"/>
        </body></body></worldbody><sensor>{frames}{"".join(f'<{tag} name="{tag}" site="it"/>' for tag in tags)}
        <jointpos name="q" joint="it"/><jointvel name="v" joint="it"/></sensor>""",
    )
    run, data = run_both(spec, peer, 0.1)
    assert len(spec.sensors) == peer.nsensor
    for sensor in spec.sensors:
        assert run.sensor(sensor.name)[-1] == pytest.approx(data.sensor(sensor.name).data, abs=1e-6), (
            sensor.name
        )


@pytest.mark.parametrize(
    "equality",
    [
        '<connect body1="c" body2="d" anchor="0.1 0 0"/>',
        '<connect site1="c" site2="d"/>',
        '<weld body1="c" body2="d"/>',
        '<weld site1="c" site2="d"/>',
        '<weld body1="c" body2="d" anchor="0.1 0 0.1" relpose="0.2 0.1 0 1 0.2 0.1 0"/>',
        '<weld body1="d" relpose="0 0.1 0 1 0 0.3 0"/>',
        '<joint joint1="a" joint2="c" polycoef="0 -2 0 0 0"/>',
        '<joint joint1="a" joint2="c" polycoef="0.2 0.5 0 0 0"/>',
        '<joint joint1="b" polycoef="0.3 0 0 0 0"/>',
        '<tendon tendon1="ab" tendon2="bc" polycoef="0.1 3 0 0 0"/>',
    ],
)
def test_an_equality_holds_as_mujoco_measures_it(equality, tmp_path):
    spec, peer = both(
        tmp_path,
        f"""<default><geom type="box" size="0.1 0.05 0.02" pos="0.1 0 0" contype="0" conaffinity="0"/></default>
        <worldbody><body><joint name="a" axis="0 1 0" ref="10"/><geom/><body pos="0.3 0 0"><joint name="b"/><geom/>
        <body name="c" pos="0.3 0 0"><joint name="c" axis="0 1 0" ref="-20"/><geom/><site name="c" pos="0.2 0 0"/>
        </body></body></body>
        <body name="d" pos="0.9 0.1 0" euler="0 10 20"><freejoint/><geom/><site name="d" euler="20 0 0"/></body>
        </worldbody><equality>{equality}</equality><tendon>
        <fixed name="ab"><joint joint="a" coef="1"/><joint joint="b" coef="2"/></fixed>
        <fixed name="bc"><joint joint="b" coef="-1"/><joint joint="c" coef="0.5"/></fixed></tendon>""",
    )
    data = mujoco.MjData(peer)
    data.qpos[:] = rbsim.simulate(spec.compile(), 0.3).q[-1]
    mujoco.mj_forward(peer, data)
    assert data.ne and np.abs(data.efc_pos[: data.ne]).max() < 1e-8


STAIR = (
    'vertex="0 0 0 2 0 0 2 0 1 1 0 1 1 0 3 0 0 3 0 1 0 2 1 0 2 1 1 1 1 1 1 1 3 0 1 3" face="0 1 2 0 2 3 0 3 4 0 4 5 '
    "6 8 7 6 9 8 6 10 9 6 11 10 "
    + " ".join(f"{i} {i + 6} {(i + 1) % 6 + 6} {i} {(i + 1) % 6 + 6} {(i + 1) % 6}" for i in range(6))
    + '"'
)


@pytest.mark.parametrize(
    ("mode", "kind", "fits_box"),
    [
        *((mode, "mesh", "false") for mode in ("legacy", "exact", "convex", "shell")),
        *itertools.product(
            ["legacy"], ("box", "sphere", "capsule", "cylinder", "ellipsoid"), ("false", "true")
        ),
    ],
)
def test_a_mesh_weighs_what_it_does_in_mujoco(mode, kind, fits_box, tmp_path):
    assert_alike(
        *both(
            tmp_path,
            f"""<compiler fitaabb="{fits_box}"/>
            <asset><mesh name="m" inertia="{mode}" {STAIR} scale="1 -0.7 1" refpos="1 0 0" refquat="1 2 3 4"/>
            </asset>            <worldbody><body><freejoint/>
            <geom type="{kind}" mesh="m" pos="0 0.1 0" euler="1 2 30"/></body>
            </worldbody>""",
        )
    )


@pytest.mark.parametrize("seed", range(12))
def test_the_same_geoms_collide(seed, tmp_path):
    rng, inside = np.random.default_rng(seed), ""
    geoms = (
        f'<geom name="g{it}" size="1" contype="{rng.integers(4)}" conaffinity="{rng.integers(4)}"/>'
        for it in range(99)
    )
    for tree in range(2):
        branch = ""
        for depth in range(4):
            joints = '<joint type="slide"/><joint/>'[: (0, 21, 29)[rng.integers(depth == 3, 3)]]
            branch = f'<body name="b{tree}{depth}">{joints}{next(geoms)}{next(geoms)}{branch}</body>'
        inside += branch
    contact = '<pair geom1="g1" geom2="g12"/><pair geom1="g16" geom2="g3"/><exclude body1="b01" body2="b10"/>'
    spec, peer = both(tmp_path, f"<worldbody>{inside}{next(geoms)}</worldbody><contact>{contact}</contact>")
    data, plan = mujoco.MjData(peer), spec.compile().contact_plan
    mujoco.mj_forward(peer, data)
    assert {
        frozenset((shape.name, other.name))
        for (first, shapes), (second, others) in itertools.combinations(plan.shapes.items(), 2)
        if plan.can_meet(first, second)
        and set(first.body.collision_groups) & set(second.body.collision_groups)
        for shape, other in itertools.product(shapes, others)
    } == {frozenset(peer.geom(geom).name for geom in pair) for pair in data.contact.geom}


@pytest.mark.parametrize(
    ("ours", "floors"),
    [
        ("", ""),
        ('friction="0.2"', 'friction="0.4"'),
        ('friction="0.3" priority="1"', ""),
        ('friction="2"', ""),
    ],
)
@pytest.mark.parametrize("under", ["floor", "table"])
def test_friction_is_mujocos_on_the_ground_and_off_it(ours, floors, under, tmp_path):
    ground = '<geom name="floor" type="plane" size="1 1 1" {}/>'
    table = f'<geom type="box" size="9 9 1" pos="0 0 -1" {floors}/>' + ground.format(
        'pos="0 0 -5" friction="0.7"'
    )
    spec, peer = both(
        tmp_path,
        f"""<worldbody>{table if under == "table" else ground.format(floors)}
        <body name="it" pos="0 0 0.00999"><freejoint/><geom type="box" size="1 1 0.01" {ours}/></body></worldbody>""",
    )
    mujoco.mj_forward(peer, data := mujoco.MjData(peer))
    speeds = rbsim.simulate(spec.compile(), 0.1, v=(5, 0, 0, 0, 0, 0)).v[:, 0]
    assert (speeds[0] - speeds[-1]) / 0.981 == pytest.approx(data.contact.friction[0, 0], rel=1e-3)


def test_a_touch_sensor_feels_all_the_geoms_of_its_body_and_a_ray_sees_those_that_do_not_collide(tmp_path):
    spec, peer = both(
        tmp_path,
        """<worldbody><geom type="plane" size="1 1 1"/>
        <geom type="box" size=".1 1 1" pos=".7 0 1" contype="0" conaffinity="0"/>
        <body pos="0 0 .1"><freejoint/><site name="all" size="1" zaxis="1 0 0"/>
        <geom type="box" size=".1 .1 .1" pos="0 .1 0"/><geom type="box" size=".1 .1 .1" pos="0 -.1 0" friction=".3"/>
        </body></worldbody><sensor><rangefinder name="ray" site="all"/></sensor>""",
    )
    spec.add_sensor("contact", spec.sensors[0].body, name="touch")
    mujoco.mj_forward(peer, data := mujoco.MjData(peer))
    run = rbsim.simulate(spec.compile(), 0.2)
    assert run.sensor("ray")[0] == pytest.approx(data.sensordata)
    assert run.sensor("touch")[-1] == pytest.approx((0, 0, 9.81 * peer.body_mass.sum()), abs=1e-3)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA", "I;16"])
def test_a_height_field_from_an_image_has_mujocos_heights(mode, tmp_path):
    x, y = np.meshgrid(np.arange(23), np.arange(17))
    grey = (
        x * y / 2 + 30 * np.sin(x / 3 + y / 5) + 30 + np.random.default_rng(0).integers(9, size=x.shape)
    ).astype(np.uint8)
    image = (
        Image.fromarray(grey.astype(np.uint16) * 257)
        if mode == "I;16"
        else Image.fromarray(grey).convert(mode)
    )
    image.save(tmp_path / "hills.png")
    wanted = np.array(image if mode == "I;16" else image.convert("L"))
    assert levels_of((tmp_path / "hills.png").read_bytes()) * (255 if mode == "1" else 1) == pytest.approx(
        wanted
    )
    spec, peer = both(
        tmp_path,
        """<asset><hfield name="h" file="hills.png" size="2 3 0.5 0.1"/></asset>
        <worldbody><geom name="h" type="hfield" hfield="h"/></worldbody>""",
    )
    assert spec.bodies["h"].shapes[0].vertices[: grey.size, 2] == pytest.approx(
        0.5 * peer.hfield_data, abs=1e-6
    )


@pytest.mark.parametrize(
    ("name", "within"), [("ant", 0.03), ("half_cheetah", 0.1), ("humanoidstandup", 0.03)]
)
def test_a_creature_comes_to_rest_as_in_mujoco(name, within):
    path = folder_of("gymnasium") / f"envs/mujoco/assets/{name}.xml"
    run, data = run_both(rbsim.load_mjcf(path), theirs(path), 1.5)
    assert run.q[-1] == pytest.approx(data.qpos, abs=within)
