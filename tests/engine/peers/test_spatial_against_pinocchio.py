import numpy as np
import pinocchio as pin
import pytest
from spatial_samples import SpatialSamples

from rbsim import spatial

# Pinocchio puts the linear part first.
SWAP = [3, 4, 5, 0, 1, 2]


@pytest.fixture(params=range(20))
def some(request):
    return SpatialSamples(request.param)


def theirs(ours):
    if isinstance(ours, spatial.Transform):
        w, x, y, z = ours.orientation.as_quaternion()
        return pin.XYZQUATToSE3(np.array([*ours.position, x, y, z, w]))
    if isinstance(ours, spatial.RigidInertia):
        return pin.Inertia(ours.mass, ours.center_of_mass.copy(), ours.inertia.copy())
    return (pin.Motion if isinstance(ours, spatial.MotionVector) else pin.Force)(ours.as_array()[SWAP])


def agree(ours, expected):
    swapped = ours[SWAP] if ours.ndim == 1 else ours[np.ix_(SWAP, SWAP)] if len(ours) == 6 else ours
    np.testing.assert_allclose(swapped, expected, rtol=0, atol=1e-12)


def test_transforms_and_cross_products_match(some):
    x, y, v, m, f = some.transform(), some.transform(), some.motion(), some.motion(), some.force()
    agree((x @ y.inverse()).as_matrix(), (theirs(x) * theirs(y).inverse()).homogeneous)
    agree((x @ m).as_array(), theirs(x).act(theirs(m)).vector)
    agree((x @ f).as_array(), theirs(x).act(theirs(f)).vector)
    agree(spatial.cross_motion(v, m).as_array(), theirs(v).cross(theirs(m)).vector)
    agree(spatial.cross_force(v, f).as_array(), theirs(v).cross(theirs(f)).vector)


def test_exp_log_and_adjoints_match(some):
    x, v = some.transform(), some.motion()
    agree(spatial.exp(v).as_matrix(), pin.exp6(theirs(v)).homogeneous)
    agree(spatial.log(x).as_array(), pin.log6(theirs(x)).vector)
    agree(spatial.adjoint(x), theirs(x).action)
    agree(spatial.adjoint(v), theirs(v).action)


def test_rigid_inertias_match(some):
    x, v, a, b = some.transform(), some.motion(), some.inertia(), some.inertia()
    agree((a + x @ b).as_matrix(), (theirs(a) + theirs(x).act(theirs(b))).matrix())
    agree((a @ v).as_array(), (theirs(a) * theirs(v)).vector)


def test_the_articulated_inertia_of_a_floating_chain_inverts_the_bases_response(some):
    bodies, mounts = [some.inertia() for _ in range(4)], [some.transform() for _ in range(3)]
    model = pin.Model()
    joint = model.addJoint(0, pin.JointModelFreeFlyer(), pin.SE3.Identity(), "base")
    model.appendBodyToJoint(joint, theirs(bodies[0]), pin.SE3.Identity())
    for body, mount in zip(bodies[1:], mounts, strict=True):
        joint = model.addJoint(joint, pin.JointModelRZ(), theirs(mount), f"hinge {joint}")
        model.appendBodyToJoint(joint, theirs(body), pin.SE3.Identity())
    upper = np.triu(pin.crba(model, model.createData(), pin.neutral(model)))
    response = np.linalg.inv(upper + np.triu(upper, 1).T)[:6, :6]

    felt = spatial.ArticulatedInertia(bodies[-1])
    for body, mount in zip(bodies[-2::-1], mounts[::-1], strict=True):
        felt = body + mount @ felt.through_joint(spatial.MotionVector(angular=(0, 0, 1)))
    agree(np.linalg.inv(felt.as_matrix()), response)
