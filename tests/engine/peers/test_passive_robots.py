"""Published robots that fall limp onto their stops."""

from importlib.metadata import files

import pytest
from stiff_scenes import finished_runner, largest_gap, steps_of

import rbsim

pytestmark = pytest.mark.filterwarnings("ignore::rbsim.ModelWarning")


def limp(name):
    (path,) = (file.locate() for file in files("example-robot-data") if file.name == f"{name}.urdf")
    spec = rbsim.load_urdf(path, meshes=False, repair=True)
    for body in list(spec.bodies):
        spec.replace_body(body, collides=False)
    return spec


@pytest.mark.parametrize("name", ["tiago", "talos_full_v2", "romeo"])
def test_fingers_on_their_stops_do_not_chatter_and_move_as_in_fine_explicit_steps(name):
    ours, fine = finished_runner(limp(name), 1), finished_runner(limp(name), 1, integrator="dop853")
    assert largest_gap(ours.trajectory(), fine.trajectory()) < 1e-5
    assert steps_of(ours) < 1000
