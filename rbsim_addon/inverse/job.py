"""What Solve and Fit share: a search in the background, during which the scene is neither locked nor changed."""

from __future__ import annotations

import pickle
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy

import rbsim

from .. import compiling
from ..baking.scene_run import SceneRun
from ..blender import messages
from . import worker

STEPS_SHOWN = 6


class Job(ABC):
    """The scene, read as an `order` for `worker.search`.

    Attributes:
        warnings: what the user should be told, so far.
    """

    order: rbsim.Problem | dict[str, Any]

    def __init__(self, context: bpy.types.Context) -> None:
        run = SceneRun(context)
        self.rig, self.sources, self.model, self.warnings = run.rig, run.sources, run.model, run.warnings

    @abstractmethod
    def write(self, context: bpy.types.Context, answer: Any) -> str:
        """Put the answer in the scene, and sum it up."""

    def keep(self, result: Any, lines: Iterable[str], found_warnings: Iterable[rbsim.ModelWarning]) -> None:
        """Store the lines and warnings of a search in `result`, for the panel to show."""
        warned = [messages.explain(warning, self.rig.units) for warning in found_warnings]
        self.warnings += warned
        result.lines.clear()
        for text in (*lines, *warned):
            line = result.lines.add()
            line.text, line.is_warning = text, text in warned


class Background:
    """Runs one search at a time, in a process of its own. The first compiles for tens of seconds.

    Attributes:
        kind: the Job's class, or None while nothing runs.
        share, steps: how far it is, and a line about each of the last few steps.
    """

    def __init__(self) -> None:
        self._worker = compiling.Worker("The search failed", worker.__file__, advice="")
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self.kind: type[Job] | None = None
        self.share, self._order = 0.0, b""
        self.steps: list[str] = []

    def start(self, job: Job) -> None:
        self.stop()
        self._folder = tempfile.TemporaryDirectory(prefix="rbsim-")
        self.kind, self._order = type(job), pickle.dumps(job.order)
        Path(self._folder.name, "steps").touch()
        self._worker.start((self._folder.name, self._order))

    def is_for(self, job: Job) -> bool:
        """Whether the scene still asks what it asked at the start."""
        return pickle.dumps(job.order) == self._order

    def answer(self) -> Any:
        """Note the search's progress, and return its answer: None until it is done. A failure raises."""
        assert self._folder
        is_running, folder = self._worker.is_running(), Path(self._folder.name)
        lines = [line.split(" ", 1) for line in (folder / "steps").read_text("utf-8").split("\n")[:-1]]
        self.share, self.steps = (
            float(lines[-1][0]) if lines else 0.0,
            [text for _, text in lines[-STEPS_SHOWN:]],
        )
        if is_running:
            return None
        if self._worker.failure:
            raise rbsim.SimulationError(self._worker.failure)
        answer = pickle.loads((folder / "answer").read_bytes())
        if isinstance(answer, messages.FAILURES):
            raise answer
        return answer

    def stop(self) -> None:
        self._worker.stop()
        if self._folder:
            self._folder.cleanup()
        self._folder, self.kind, self.share, self.steps = None, None, 0.0, []


background = Background()
