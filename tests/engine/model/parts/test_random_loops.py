"""The random scenes of contact with collision off, which leaves their loops and limits to the smooth stepper."""

import pytest
import random_scenes

# These have floating chains that are built straight along a Distance.
TAUT = (36, 326, 431, 506, 548)


@pytest.mark.parametrize("seed", [*range(20), *TAUT])
def test_mechanisms_keep_their_momentum_and_gain_no_energy(seed, monkeypatch):
    scene = random_scenes.random_scene(seed)
    for name in scene.shapes:
        scene.spec.replace_body(name, collides=False)
    # With no shapes to check, bodies may pass through each other.
    monkeypatch.setattr(random_scenes, "random_scene", lambda _: scene._replace(shapes={}))
    assert random_scenes.faults_of(seed) == []
