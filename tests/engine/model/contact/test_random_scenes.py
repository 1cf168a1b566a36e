"""What must hold in any scene. `RBSIM_RANDOM_SCENES` asks for more of them."""

import os

import pytest
from random_scenes import faults_of

# Each has shown a kind of fault: corners that a spin swings in, blows that send a body far, and taut loops.
HARD = 128, 168, 287, 292, 1092, 1342, 1873, 1936, 2152, 3444, 3640, 4613


@pytest.mark.parametrize("seed", sorted({*range(int(os.environ.get("RBSIM_RANDOM_SCENES", "40"))), *HARD}))
def test_random_scene_gains_no_energy_keeps_its_momentum_and_lets_nothing_through(seed):
    assert faults_of(seed) == []
