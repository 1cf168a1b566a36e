"""`scene.rbsim.quality` reaches every run, and a draft says that it is one."""

import bpy
import pytest
from checkout import module
from scenery import add_tumbler, bake, reopen

from rbsim.run.runner import Runner

session = module("rbsim_addon.live.session")


@pytest.fixture
def drafts(monkeypatch):
    """For each turn of the engine, whether it was of a draft."""
    advance, found = Runner.advance, []

    def watched(runner, *arguments):
        found.append(runner.settings.is_draft)
        return advance(runner, *arguments)

    monkeypatch.setattr(Runner, "advance", watched)
    yield found
    session.stop()


def test_a_draft_says_so_and_is_out_of_date_for_a_final(scene, drafts, tmp_path):
    add_tumbler()
    bake()
    assert drafts and not any(drafts) and "draft" not in scene.rbsim.result.summary
    scene.rbsim.quality = "DRAFT"
    assert scene.rbsim.is_outdated
    scene.rbsim.quality = "FINAL"
    assert not scene.rbsim.is_outdated

    scene.rbsim.quality = "DRAFT"
    drafts.clear()
    bake()
    scene = reopen(tmp_path / "draft.blend")
    assert drafts and all(drafts) and "as a draft" in scene.rbsim.result.summary
    assert not scene.rbsim.is_outdated
    scene.rbsim.quality = "FINAL"
    assert scene.rbsim.is_outdated


def test_live_mode_follows_a_change_of_quality(scene, drafts):
    add_tumbler()
    bpy.ops.rbsim.live()
    session.current().tick(bpy.context, 0.2)
    assert drafts and not any(drafts)
    scene.rbsim.quality = "DRAFT"
    scene.update_tag()
    bpy.context.view_layer.update()
    session.current().tick(bpy.context, 0.2)
    assert drafts[-1]
    bpy.ops.rbsim.live_keep()
    assert "as a draft" in scene.rbsim.result.summary


@pytest.mark.parametrize(
    ("stored", "options", "is_draft"),
    [("FINAL", ["--quality", "draft"], True), ("DRAFT", ["--quality", "FINAL"], False), ("DRAFT", [], True)],
)
def test_the_command_takes_the_scenes_quality_unless_it_is_given_one(
    scene, drafts, capsys, stored, options, is_draft
):
    add_tumbler()
    scene.rbsim.quality = stored
    assert module("operators.command_line").main(["bake", *options]) == 0
    assert set(drafts) == {is_draft}
    assert ("as a draft" in capsys.readouterr().out) == is_draft
