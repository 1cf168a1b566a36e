"""The viewer's server on loopback, and what it sends to a page."""

import signal
import socket
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
import numpy as np
import pytest
import viser
import zstandard
from shown_scenes import ODD_NAME, QUARTERS, menagerie
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import rbsim
from rbsim.rotations import Rotation

CAMERA = {"wxyz": (1, 0, 0, 0), "position": (3, 3, 3), "look_at": (0, 0, 0), "up_direction": (0, 0, 1)}
CAMERA |= {"fov": 1.0, "near": 0.1, "far": 100.0, "image_height": 100, "image_width": 100}


class Page:
    """Keeps what a browser would: the nodes by name, and the controls by label."""

    def __init__(self, connection):
        self.connection, self.messages, self.nodes, self.controls = connection, [], {}, {}
        self.send("ViewerCameraMessage", **CAMERA)
        self.read_until(lambda: any(message["type"] == "ReplayDoneMessage" for message in self.messages))

    def send(self, kind, **fields):
        self.connection.send(msgspec.msgpack.encode({"type": kind, **fields}))

    def set(self, label, value):
        self.send("GuiUpdateMessage", uuid=self.controls[label]["uuid"], updates={"value": value})

    def read_until(self, is_done):
        for _ in range(1000):
            if is_done():
                return
            data = self.connection.recv(timeout=60)
            size, packed = np.frombuffer(data[:16], "<u8").tolist()
            window = msgspec.msgpack.decode(zstandard.decompress(data[16 : 16 + packed], size))
            buffers, end = [], 16 + packed
            for length in window["binaryBufferLengths"]:
                end += -end % 8 + length
                buffers.append(data[end - length : end])
            for message in window["messages"]:
                self._take(_filled(message, buffers))
        raise AssertionError("It never came.")

    def _take(self, message):
        self.messages.append(message)
        fields = {**message, **message.get("props", {}), **message.get("updates", {})}
        if "name" in message:
            self.nodes.setdefault(message["name"], {}).update(fields)
        elif "uuid" in message:
            known = [own for own in self.controls.values() if own["uuid"] == message["uuid"]]
            (known[0] if known else self.controls.setdefault(fields.get("label"), {})).update(fields)

    def shapes(self):
        return [node for name, node in self.nodes.items() if name.startswith("/shapes/")]


def _filled(part, buffers):
    if not isinstance(part, dict):
        return part
    if "__binary_index" in part:
        return np.frombuffer(buffers[part["__binary_index"]], part["dtype"])
    return {name: _filled(own, buffers) for name, own in part.items()}


@contextmanager
def page_of(viewer, origin=None):
    address, protocols = viewer.url.replace("http", "ws"), [f"viser-v{viser.__version__}"]
    with connect(
        address, subprotocols=protocols, origin=origin or viewer.url, max_size=None, proxy=None
    ) as connection:
        yield Page(connection)
        # The server's goodbye waits behind what has not been read.
        connection.close_timeout = 0.1


def opened(subject, **options):
    return rbsim.show(subject, block=False, browser=False, **options)


@pytest.fixture(scope="module")
def run():
    return rbsim.simulate(menagerie().compile(), 0.5, fps=24)


def test_a_page_gets_the_shapes_where_the_run_has_them_and_names_only_as_plain_text(run):
    with opened(run) as viewer:
        viewer.time = 0.125
        with page_of(viewer) as page:
            ground, brick, _, drum, top, shard, late, _, _ = sorted(page.shapes(), key=_place_in_spec)
    zoom = drum["batched_scales"][0] / 0.1
    assert brick["batched_scales"] == pytest.approx(np.array([0.3, 0.2, 0.1]) * zoom)
    assert (brick["batched_colors"].tolist(), brick["opacity"]) == ([204, 26, 51], 0.5)
    assert np.subtract(brick["position"], drum["position"]) / zoom == pytest.approx(
        run.position("brick", (0.1, 0, 0.2))[3], abs=1e-5
    )
    assert abs(top["wxyz"] @ Rotation.from_rotation_vector((0, 0, 25)).as_quaternion()) == pytest.approx(1)
    assert QUARTERS.data in bytes(top["glb_data"])
    assert ground["position"][2] - drum["position"][2] == pytest.approx(-6 * zoom)
    assert shard["visible"] and not late["visible"]
    assert [it["type"] for it in page.messages if "<b>" in repr(it)] == ["GuiDropdownMessage"]
    assert ODD_NAME in page.controls["Follow"]["options"]
    assert not any("http" in repr({**it, "props": None}) for it in page.messages)


def _place_in_spec(node):
    """The plane first. The other nodes come by skin: the two boxes apart, as their opacities differ."""
    number = int(node["name"].rpartition("/")[2])
    return -1 if number == 8 else number


def test_the_controls_play_pause_seek_and_follow(run):
    with opened(run) as viewer, page_of(viewer) as page:
        slider, button = page.controls["Time (s)"], page.controls["Pause"]
        page.read_until(lambda: slider["value"] > 0)
        page.set("Pause", True)
        page.read_until(lambda: button["label"] == "Play")
        page.set("Time (s)", 0.4)
        page.set("Follow", "top")
        page.read_until(lambda: page.nodes["/shapes/3"]["position"] == pytest.approx((0, 0, 0), abs=1e-6))
        assert (viewer.time, viewer.playing) == (0.4, False) and page.nodes["/shapes/5"]["visible"]
        page.set("Speed", "1000\N{MULTIPLICATION SIGN}")
        page.set("Pause", True)
        page.read_until(lambda: viewer.playing and slider["value"] == 0.5)


def test_it_serves_loopback_alone_and_neither_shares_nor_answers_other_sites(run, monkeypatch):
    tunnels = []
    monkeypatch.setattr(viser.ViserServer, "request_share_url", lambda *given: tunnels.append(given))
    with opened(run) as viewer:
        assert urlsplit(viewer.url).hostname == "127.0.0.1"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(viewer.url) as answer:
            assert b"<html" in answer.read().lower()
        with page_of(viewer) as page:
            page.send("ShareUrlRequest")
            page.set("Pause", True)
            page.read_until(lambda: page.controls["Pause"]["label"] == "Play")
        themes = [it for it in page.messages if it["type"] == "ThemeConfigurationMessage"]
        assert not (themes[-1]["show_share_button"] or tunnels)
        with pytest.raises(ConnectionClosed, match="own page"), page_of(viewer, "https://other.invalid"):
            pass


def test_two_viewers_and_a_port_in_use_and_closing_frees_the_port(run, tmp_path):
    run.save_npz(tmp_path / "run.npz")
    with opened(menagerie()) as first:
        port = urlsplit(first.url).port
        with opened(rbsim.load_trajectory(tmp_path / "run.npz"), spec=menagerie(), port=port) as second:
            with page_of(first) as still, page_of(second) as moving:
                assert [it.controls["Time (s)"]["visible"] for it in (still, moving)] == [False, True]
                assert len(still.shapes()) == 9 and all(node.get("visible", True) for node in still.shapes())
            assert second.url != first.url
    first.close()
    socket.create_server(("127.0.0.1", port)).close()


def test_a_thousand_bodies_are_one_node_and_one_without_shapes_shows_its_axes():
    spec, bare = rbsim.Spec(), rbsim.Spec()
    for number in range(1000):
        spec.add_body(
            f"ball {number}",
            position=(number % 40, number // 40, 0),
            shapes=[rbsim.Sphere(0.1 + number / 1e4)],
        )
    bare.add_body("point", mass=1, inertia=(1, 1, 1))
    with opened(spec) as viewer, page_of(viewer) as page:
        (node,) = page.shapes()
        places, sizes = node["batched_positions"].reshape(-1, 3), node["batched_scales"][::3]
        assert (places[-1] - places[0]) * 0.1 / sizes[0] == pytest.approx((39, 24, 0), abs=1e-3)
        assert sizes[-1] / sizes[0] == pytest.approx(1.999) and not page.controls["Axes"]["value"]
    with opened(bare.compile()) as viewer, page_of(viewer) as page:
        assert page.controls["Axes"]["value"]


def test_a_satellite_is_followed_and_keeps_its_digits():
    spec = rbsim.Spec((0, 0, 0))
    shapes = [rbsim.Sphere(0.1, position=(0, offset, 0)) for offset in (-0.2, 0.2)]
    spec.add_body("satellite", position=(7e6, 7e6, 0), joint=rbsim.Free(velocity=(7e3, 0, 0)), shapes=shapes)
    with opened(rbsim.simulate(spec.compile(), 5000, fps=1)) as viewer, page_of(viewer) as page:
        assert page.controls["Follow"]["value"] == "satellite" and page.controls["Speed"]["value"].startswith(
            "100"
        )
        for node, offset in zip(page.shapes(), (-2, 2), strict=True):
            assert node["position"] / node["batched_scales"] == pytest.approx((0, offset, 0), abs=1e-5)


def test_what_cannot_be_shown_is_refused(run, monkeypatch):
    for subject, options, message in (
        ("run.npz", {}, "not a str"),
        (rbsim.Spec(), {}, "no bodies"),
        (menagerie(), {"spec": menagerie()}, "own shapes"),
    ):
        with pytest.raises(rbsim.SimulationError, match=message):
            opened(subject, **options)
    monkeypatch.setitem(sys.modules, "viser", None)
    monkeypatch.delitem(sys.modules, "rbsim.run.viewer_server", raising=False)
    with pytest.raises(ImportError, match="pip install viser"):
        opened(run)


def test_a_script_opens_the_browser_and_waits_for_ctrl_c():
    script = f"""
import signal, sys, webbrowser
sys.path.insert(0, {str(Path(rbsim.__file__).parents[1])!r})
signal.signal(signal.SIGINT, signal.default_int_handler)
webbrowser.open = lambda url: print("opening", url)
import rbsim
assert "viser" not in sys.modules
print(rbsim.show(rbsim.presets.pendulum()))
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        lines = []
        while (line := process.stdout.readline()) and "Ctrl-C" not in line:
            lines.append(line)
        process.send_signal(signal.SIGINT)
        assert "closed>" in process.communicate(timeout=60)[0] and process.returncode == 0
    assert lines[-1].startswith("opening http://127.0.0.1:")


def test_the_code_on_the_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (Path(__file__).parents[3] / "docs/viewing.md").read_text(encoding="utf-8"), {}
    exec("".join(part.partition("```")[0] for part in page.split("```python\n")[1:]), names)
    assert "closed" in repr(names["viewer"]) and (tmp_path / "gyroscope.glb").exists()
