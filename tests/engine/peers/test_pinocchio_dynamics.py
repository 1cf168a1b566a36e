"""The dynamics of random forests against Pinocchio's."""

import numpy as np
import pinocchio as pin
import pytest
from scenes import matrix_of, random_forest, random_state

import rbsim


def plane_axes(normal):
    """As the conventions give them: x and y, turned the shortest way that takes z onto the normal."""
    return pin.Quaternion.FromTwoVectors(np.array([0, 0, 1.0]), np.array(normal)).matrix()


class Twin:
    """A Spec in Pinocchio, with free and planar joints made of slides and a turn to match rbsim's coordinates."""

    def __init__(self, spec):
        self.model, self.spec = pin.Model(), spec
        self.model.gravity.linear = np.array(spec.gravity)
        self.places = {None: (0, pin.SE3.Identity())}
        for name, body in spec.bodies.items():
            joint, frame = self.places[name] = self._add_joint(body, *self.places[body.parent])
            inertia = pin.Inertia(body.mass, np.array(body.center_of_mass), np.array(body.inertia))
            self.model.appendBodyToJoint(joint, inertia, frame)
        self.data = self.model.createData()

    def _add_joint(self, body, parent, frame):
        joint = body.joint
        start = frame * pin.SE3(matrix_of(body.orientation), np.array(body.position))
        anchor = pin.SE3(np.eye(3), np.array(getattr(joint, "anchor", (0.0, 0, 0))))
        axis = np.array(getattr(joint, "axis", (0, 0, 1.0)))
        match joint:
            case rbsim.Fixed():
                return parent, start
            case rbsim.Free():
                parts, start = [pin.JointModelTranslation(), pin.JointModelSpherical()], frame
            case rbsim.Spherical():
                parts = [pin.JointModelSpherical()]
            case rbsim.Planar():
                slides = [pin.JointModelPrismaticUnaligned(*along) for along in plane_axes(axis).T[:2]]
                parts = [*slides, pin.JointModelRevoluteUnaligned(*axis)]
            case rbsim.Revolute():
                parts = [pin.JointModelRevoluteUnaligned(*axis)]
            case rbsim.Prismatic():
                parts = [pin.JointModelPrismaticUnaligned(*axis)]
            case rbsim.Helical():
                parts = [pin.JointModelHelicalUnaligned(axis, joint.pitch)]
        placement = start * anchor
        for part in parts:
            parent = self.model.addJoint(parent, part, placement, f"joint{self.model.njoints}")
            placement = pin.SE3.Identity()
        return parent, anchor.inverse()

    def q(self, model, q):
        """Pinocchio puts w last, and measures each joint from the start pose."""
        q = q.copy()
        for name, body in self.spec.bodies.items():
            own = q[model.q_slice(name)]
            own -= getattr(body.joint, "start", 0)
            if body.joint.nq > body.joint.nv:
                own[-4:] = np.roll(own[-4:], -1)
        return q


def depth_first(spec):
    """Pinocchio's CRBA needs each subtree to be added in one go."""
    ordered = rbsim.Spec(spec.gravity)

    def add(parent):
        for body in spec.bodies.values():
            if body.parent == parent:
                add(ordered.add_body(**vars(body)))

    add(None)
    return ordered


@pytest.mark.parametrize("seed", range(25))
def test_random_forests_agree_with_pinocchio(seed):
    spec = depth_first(random_forest(seed, bodies=14))
    model, twin = spec.compile(), Twin(spec)
    q, v, given = random_state(model, np.random.default_rng(seed))
    theirs = twin.model, twin.data, twin.q(model, q)

    def assert_agree(ours, reference):
        assert np.abs(ours - reference).max() <= 1e-11 * max(1, np.abs(reference).max())

    assert_agree(model.inverse_dynamics(q, v, given), pin.rnea(*theirs, v, given))
    assert_agree(model.mass_matrix(q), pin.crba(*theirs))
    for method in ("aba", "crba"):
        assert_agree(model.forward_dynamics(q, v, given, method), pin.aba(*theirs, v, given))

    pin.computeJointJacobians(*theirs)
    point = np.array([0.1, -0.2, 0.3])
    for name, position, quaternion in zip(model.body_names, *model.forward_kinematics(q), strict=True):
        joint, frame = twin.places[name]
        assert_agree(position, (twin.data.oMi[joint] * frame).translation)
        assert_agree(matrix_of(quaternion), (twin.data.oMi[joint] * frame).rotation)
        if joint:
            at_point = frame * pin.SE3(np.eye(3), point)
            jacobian = pin.getFrameJacobian(twin.model, twin.data, joint, at_point, pin.LOCAL_WORLD_ALIGNED)
            assert_agree(model.jacobian(q, name, point), np.roll(jacobian, 3, axis=0))


@pytest.mark.parametrize("seed", range(15))
def test_derivatives_agree_with_pinocchio(seed):
    spec = depth_first(random_forest(seed, bodies=12))
    model, twin = spec.compile(), Twin(spec)
    q, v, given = random_state(model, np.random.default_rng(seed))
    theirs = twin.model, twin.data, twin.q(model, q), v, given
    for ours, reference in (
        (model.inverse_dynamics_derivatives, pin.computeRNEADerivatives),
        (model.forward_dynamics_derivatives, pin.computeABADerivatives),
    ):
        for found, expected in zip(ours(q, v, given), reference(*theirs), strict=True):
            assert np.abs(found - expected).max() <= 1e-10 * max(1, np.abs(expected).max())
