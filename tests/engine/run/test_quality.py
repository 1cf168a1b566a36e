"""Every way of running a scene takes a quality, and hands it to the run."""

import pytest

import rbsim
from rbsim.cli import main
from rbsim.run.runner import Runner


def by_command(model, quality):
    assert main(["simulate", "pendulum", "--duration", "0.1", "--quality", quality]) == 0


def in_a_batch(model, quality):
    rbsim.simulate_batch(model, 0.1, v=[[0, 0], [1, 0]], quality=quality)


def in_a_sweep(model, quality):
    rbsim.simulate_batch(model, 0.1, parameters=[("Link 1", "damping")], values=[0.1, 0.2], quality=quality)


def live(model, quality):
    run = rbsim.LiveSimulation(model, quality=quality)
    run.advance_to(0.1)
    run.push("Link 1", (1, 0, 0))
    run.advance_to(0.2)


def live_after_a_change(model, quality):
    run = rbsim.LiveSimulation(model, quality="final" if quality == "draft" else "draft")
    run.change(model, quality=quality)
    run.advance_to(0.1)


@pytest.mark.parametrize("quality", ["final", "draft"])
@pytest.mark.parametrize("start", [by_command, in_a_batch, in_a_sweep, live, live_after_a_change])
def test_the_quality_reaches_the_run(start, quality, monkeypatch, capsys):
    advance, are_drafts = Runner.advance, set()

    def watched(runner, *arguments):
        are_drafts.add(runner.settings.is_draft)
        return advance(runner, *arguments)

    monkeypatch.setattr(Runner, "advance", watched)
    start(rbsim.presets.pendulum().compile(), quality)
    assert are_drafts == {quality == "draft"}
    assert ("as a draft" in capsys.readouterr().out) == (start is by_command and quality == "draft")


@pytest.mark.parametrize("start", [in_a_batch, live, live_after_a_change])
def test_an_unknown_quality_is_refused(start):
    with pytest.raises(rbsim.SimulationError, match="'final', 'draft', not 'best'"):
        start(rbsim.presets.pendulum().compile(), "best")
