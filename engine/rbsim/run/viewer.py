"""A run in a browser or a notebook. Needs viser."""

from __future__ import annotations

import contextlib
import importlib
import sys
import threading
import webbrowser
from time import monotonic
from typing import Any, Self

from ..errors import SimulationError
from ..formats.playback import Playback
from ..model.model import Model, Spec
from ..spec import checks
from .trajectory import Trajectory
from .viewer_scene import FIELD_OF_VIEW, ViewerScene

_FRAME = 1 / 30
_SPEEDS = (0.01, 0.03, 0.1, 0.25, 0.5, 1, 2, 4, 10, 100, 1000)
# In seconds: a run that is longer starts faster.
_LONGEST = 300


def show(
    run: Trajectory | Model | Spec,
    *,
    spec: Spec | None = None,
    block: bool | None = None,
    browser: bool | None = None,
    port: int = 0,
) -> Viewer:
    """Play a run, or show the start pose of a Spec or a Model: in the notebook, or else in a browser.

    Args:
        spec: the shapes for a run that was loaded from a file.
        block: wait for Ctrl-C, and then close it. By default a script does, and a notebook or a prompt does not.
        browser: open it in the browser. By default it is opened, except in a notebook.
        port: on 127.0.0.1, which no other machine can reach. With 0, or one that is taken, any free port.
    """
    viewer = Viewer(_playback(run, spec), checks.count("port", port, 65535, 0))
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    is_notebook = hasattr(shell, "kernel")
    if is_notebook:
        frame = f'<iframe src="{viewer.url}" width="100%" height="520" style="border: none"></iframe>'
        bundle = {"text/html": frame, "text/plain": f"The viewer is at {viewer.url}"}
        importlib.import_module("IPython.display").display(bundle, raw=True)
    if not is_notebook if browser is None else browser:
        webbrowser.open(viewer.url)
    if not (shell or hasattr(sys, "ps1") or sys.flags.interactive) if block is None else block:
        with viewer, contextlib.suppress(KeyboardInterrupt):
            print(f"The viewer is at {viewer.url}. Press Ctrl-C to close it.", flush=True)
            viewer.wait()
    return viewer


def _playback(run: object, spec: Spec | None) -> Playback:
    if isinstance(run, Trajectory):
        return Playback.of_run(run.shown_spec(spec), run)
    if not isinstance(run, Model | Spec):
        raise SimulationError(f"show takes a run, a Model or a Spec, not a {type(run).__name__}.")
    if spec is not None:
        raise SimulationError("spec is for a run from a file. A Model or a Spec has its own shapes.")
    if not (own := run.spec if isinstance(run, Model) else run).bodies:
        raise SimulationError(f"{own.name!r} has no bodies to show. Add one.")
    return Playback.of_start(own)


def _start_server(port: int) -> Any:
    try:
        from .viewer_server import LocalServer
    except ModuleNotFoundError as error:
        if error.name != "viser":
            raise
        raise ImportError(
            "rbsim.show needs viser, which rbsim's extra [view] brings: pip install viser. "
            "run.save_gltf works without it."
        ) from None
    return LocalServer(port)


class Viewer:
    """An open viewer, as `show` returns it. The end of a `with` block closes it.

    Attributes:
        url: its page.
    """

    def __init__(self, playback: Playback, port: int) -> None:
        self._first, self._last = float(playback.times[0]), float(playback.times[-1])
        self._time, self._playing = self._first, self._last > self._first
        self._lock, self._closed = threading.RLock(), threading.Event()
        self._server = server = _start_server(port)
        self.url = f"http://{server.get_host()}:{server.get_port()}"
        try:
            self._scene = ViewerScene(server.scene, playback)
            self._add_controls(playback)
            server.initial_camera.fov, server.initial_camera.far = FIELD_OF_VIEW, 1e9
            self._aim_cameras()
            self._show()
        except BaseException:
            server.stop()
            raise
        self._thread = threading.Thread(target=self._play, name="rbsim viewer", daemon=True)
        self._thread.start()

    def __repr__(self) -> str:
        return f"<Viewer at {self.url}{', closed' * self._closed.is_set()}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def time(self) -> float:
        """The time that it shows, in seconds. Setting it pauses there."""
        return self._time

    @time.setter
    def time(self, time: float) -> None:
        with self._lock:
            self._time = min(max(checks.number("time", time), self._first), self._last)
            self.playing = False
            self._show()

    @property
    def playing(self) -> bool:
        """Whether it plays, over and over, while a page is open."""
        return self._playing

    @playing.setter
    def playing(self, playing: bool) -> None:
        with self._lock:
            self._playing = checks.flag("playing", playing) and self._last > self._first
            self._button.label = "Pause" if self._playing else "Play"

    def wait(self) -> None:
        """Return when it is closed."""
        # Windows takes Ctrl-C only between waits.
        while not self._closed.wait(0.2):
            pass

    def close(self) -> None:
        """Stop its server, and free the port."""
        with self._lock:
            was_closed = self._closed.is_set()
            self._closed.set()
        if not was_closed:
            self._thread.join()
            self._server.stop()

    def _add_controls(self, playback: Playback) -> None:
        """Users' names go only into the panel's title and a list, which viser shows as plain text."""
        gui, duration = self._server.gui, self._last - self._first
        gui.set_panel_label(playback.spec.name)
        self._button = gui.add_button("Pause", visible=duration > 0)
        step = float(f"1e{int(f'{duration or 1:e}'.partition('e')[2]) - 3}")
        self._slider = gui.add_slider(
            "Time (s)",
            self._first,
            max(self._last, self._first + step),
            step,
            self._first,
            visible=duration > 0,
        )
        self._speeds = {f"{speed:g}\N{MULTIPLICATION SIGN}": speed for speed in _SPEEDS}
        brisk = [
            label
            for label, speed in self._speeds.items()
            if speed >= min(max(duration / _LONGEST, 1), _SPEEDS[-1])
        ]
        self._speed = gui.add_dropdown(
            "Speed", list(self._speeds), initial_value=brisk[0], visible=duration > 0
        )
        nothing = "(nothing)"
        while nothing in playback.numbers:
            nothing += " "
        options, followed = [nothing, *playback.bodies], self._scene.followed
        follow = gui.add_dropdown(
            "Follow", options, initial_value=options[0 if followed is None else followed + 1]
        )
        axes = gui.add_checkbox("Axes", self._scene.axes.visible)

        # These run in turn on the server's own thread, so the last move of the slider is the one that stays.
        async def on_click(_: Any) -> None:
            self.playing = not self._playing

        async def on_slide(event: Any) -> None:
            if event.client is not None:
                self.time = self._slider.value

        async def on_view(event: Any) -> None:
            with self._lock:
                self._scene.followed, self._scene.axes.visible = (
                    playback.numbers.get(follow.value),
                    axes.value,
                )
                self._show()
                if event.target is follow:
                    self._aim_cameras()

        self._button.on_click(on_click)
        self._slider.on_update(on_slide)
        follow.on_update(on_view)
        axes.on_update(on_view)

    def _aim_cameras(self) -> None:
        for camera in (
            self._server.initial_camera,
            *(it.camera for it in self._server.get_clients().values()),
        ):
            camera.position, camera.look_at = self._scene.camera(), (0, 0, 0)

    def _show(self) -> None:
        if not self._closed.is_set():
            with self._server.atomic():
                self._scene.show(self._time)
                self._slider.value = self._time

    def _play(self) -> None:
        before, spent = monotonic(), 0.0
        # A large scene gets fewer frames, and leaves the user's own code at least half of the time.
        while not self._closed.wait(max(_FRAME - spent, spent)):
            now = monotonic()
            with self._lock:
                if self._playing and self._server.get_clients():
                    later = min(self._time + (now - before) * self._speeds[self._speed.value], self._last)
                    self._time = later if self._time < self._last else self._first
                    self._show()
            before, spent = now, monotonic() - now
