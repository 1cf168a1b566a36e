"""Mechanisms whose dampers and servos act far more quickly than they move."""

import numpy as np

import rbsim
from rbsim.model.settings import check_settings
from rbsim.run.runner import Runner

Y = (0, 1, 0)


def hand(joints=3, motor=None, **joint):
    """A light finger on a swinging arm. A damping of 0.03 stops one of its joints within 0.1 ms."""
    spec = rbsim.Spec()
    arm, bone = (
        rbsim.Box((0.5, 0.04, 0.04), position=(0.25, 0, 0)),
        rbsim.Box((0.03, 0.01, 0.01), position=(0.015, 0, 0)),
    )
    parent = spec.add_body("arm", joint=rbsim.Revolute(Y), shapes=[arm], mass=1, collides=False)
    for index in range(joints):
        hinge, place = rbsim.Revolute((0, 1, 0.3 * index), **joint), (0.03 if index else 0.5, 0, 0)
        parent = spec.add_body(
            f"bone{index}", parent, position=place, joint=hinge, shapes=[bone], mass=0.01, collides=False
        )
        if motor:
            spec.add_motor(parent, **motor)
    return spec


def finished_runner(spec, duration, **settings):
    model = spec.compile()
    runner = Runner(model, check_settings(model.tree, duration, **settings))
    assert runner.advance()
    return runner


def steps_of(runner):
    return sum(island.record.steps for island in runner.packed.islands if island.carriers)


def implicit_steps_of(runner):
    return sum(
        island.method_choice.implicit_steps for island in runner.packed.islands if island.method_choice
    )


def largest_gap(run, other):
    return np.abs(run.q - other.q).max()
