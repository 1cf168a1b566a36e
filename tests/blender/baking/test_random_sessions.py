"""Random sequences of what people do to a baked scene. RBSIM_TEST_SESSIONS sets how many are played."""

import os
import random

import bpy
import numpy as np
import pytest
from mathutils import Matrix
from scenery import (
    add,
    add_box,
    add_tumbler,
    bake,
    corners_at,
    curves,
    key,
    make_body,
    push_down,
    reopen,
    select,
)

STEPS, LAST_FRAME, MOST_BODIES = 40, 12, 7


def build(scene):
    scene.frame_end = LAST_FRAME
    add("Shelf", location=(3, 1, 2), rotation_euler=(0.3, 0, 1), scale=(2, 2, 2))
    add("Peg", location=(-2, 0, 1), rotation_euler=(0, 0.7, 0))
    add_tumbler(location=(0, 0, 5), rotation_euler=(1, 2, 3), delta_location=(0, 1, 0))
    door = add_box("Door", center=(0.2, 0, 0), rotation_mode="ZXY", rotation_euler=(1, 0.2, 0))
    make_body(door, joint="REVOLUTE", speed=9, collides=False).parent = bpy.data.objects["Shelf"]
    thrown = make_body(add_box("Thrown"), use_animation=True, handover_frame=6, collides=False)
    key(thrown, "location", f1=(0, 4, 0), f12=(3, 4, 1))
    key(thrown, "rotation_euler", f1=(0, 0.2, 0), f12=(1, 0.5, 0))
    scene.frame_set(1)


def keys_in(action, is_wanted=lambda curve: True):
    return {
        (curve.data_path.rpartition(".")[2], curve.array_index, *point.co)
        for curve in filter(is_wanted, curves.all_curves(action))
        for point in curve.keyframe_points
    }


class User:
    """Does one thing at a time to a random body, and remembers what must not be lost."""

    def __init__(self, seed, path):
        self.random, self.path, self.takes = random.Random(seed), path, {}
        # A path, an index, a frame and a value. Keys on baked curves have no value, since they are converted.
        self.keys = keys_in(curves.action_of(bpy.data.objects["Thrown"]))
        # Each key gets a frame of its own, so that the user replaces none.
        self.frames = self.random.sample(np.arange(1.125, LAST_FRAME, 0.125).tolist(), STEPS)

    @property
    def bodies(self):
        return sorted((obj for obj in bpy.data.objects if obj.type == "MESH"), key=lambda obj: obj.name)

    def choose(self, *options):
        print(choice := self.random.choice(options), "of", self.subject)
        return choice

    def vector(self, size=1.0):
        return [self.random.uniform(-size, size) for _ in range(3)]

    def bake(self, _):
        bpy.context.view_layer.update()
        scene = bpy.context.scene
        if (scene.frame_current, scene.frame_subframe) == (1, 0) and self.random.random() < 0.7:
            seen = [
                np.array([obj.matrix_world @ vertex.co for vertex in obj.data.vertices])
                for obj in self.bodies
            ]
        else:
            seen = [corners_at(obj, 1) for obj in self.bodies]
        bake()
        assert not scene.rbsim.is_outdated
        for obj, corners in zip(self.bodies, seen, strict=True):
            np.testing.assert_allclose(corners_at(obj, 1), corners, atol=2e-4, err_msg=obj.name)
        self.scrub(None)

    def clear(self, _):
        bpy.ops.rbsim.clear_bake()
        assert not any(curves.is_baked(curve) for obj in self.bodies for curve in curves.curves_of(obj))

    def scrub(self, _):
        bpy.context.scene.frame_set(self.random.choice([1, self.random.randint(1, LAST_FRAME)]))

    def is_keyed(self, obj):
        """Whether Blender itself would drop a move by hand: it is unbaked, or pushed down, and has keys."""
        is_baked = any(map(curves.is_baked, curves.curves_of(obj)))
        return obj.animation_data is not None and not is_baked

    def edit(self, obj):
        if self.is_keyed(obj):
            return
        select(obj)
        kind = self.choose("move", "turn", "scale", "origin", "apply")
        if kind == "move":
            obj.location += Matrix.Translation(self.vector()).translation
        elif kind == "turn":
            obj.matrix_basis = obj.matrix_basis @ Matrix.Rotation(
                self.random.uniform(0.1, 2), 4, self.vector()
            )
        elif kind == "scale":
            obj.scale *= self.random.uniform(0.7, 1.4)
        elif obj.data.users == 1:
            bpy.context.scene.cursor.location = (
                obj.matrix_world @ Matrix.Translation(self.vector(0.3)).translation
            )
            if kind == "origin":
                bpy.ops.object.origin_set(type="ORIGIN_CURSOR")
            else:
                bpy.ops.object.transform_apply(
                    **{name: self.random.random() < 0.6 for name in ("location", "rotation")}
                )

    def key(self, obj):
        frame = self.frames.pop()
        bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
        path = self.choose("color", "location")
        if path == "location" and obj.rbsim.joint != "FREE":
            return
        is_baked = any(curves.is_baked(curve) and curve.data_path == path for curve in curves.curves_of(obj))
        getattr(obj, path)[0] = self.random.random()
        obj.keyframe_insert(path, frame=frame)
        self.keys.add((path, 0, frame, None if is_baked else getattr(obj, path)[0]))
        if (action := curves.action_of(obj)).name in self.takes:
            self.takes[action.name] = keys_in(action, curves.is_baked)
        self.scrub(None)

    def duplicate(self, obj):
        if len(self.bodies) < MOST_BODIES:
            select(obj)
            bpy.ops.object.duplicate(linked=self.random.random() < 0.3)

    def reparent(self, obj):
        if self.is_keyed(obj):
            return
        if self.random.random() < 0.4:
            select(obj)
            bpy.ops.object.parent_clear(type=self.choose("CLEAR", "CLEAR_KEEP_TRANSFORM"))
        else:
            select(obj, bpy.data.objects[self.random.choice(["Shelf", "Peg"])])
            bpy.ops.object.parent_set(keep_transform=self.random.random() < 0.6)

    def claim(self, obj):
        action = curves.action_of(obj)
        if (
            action is None
            or action.name in self.takes
            or not any(map(curves.is_baked, curves.curves_of(obj)))
        ):
            return
        kind = self.choose("rename", "protect", "asset", "push down")
        if kind == "rename":
            action.name = f"Take {len(self.takes)}"
        elif kind == "protect":
            action.use_fake_user = True
        elif kind == "asset":
            action.asset_mark()
        else:
            self.scrub(None)
            action = push_down(obj).action
            self.scrub(None)
        self.takes[action.name] = keys_in(action, curves.is_baked)

    def reopen(self, _):
        reopen(self.path)

    def check(self):
        kept = set().union(*(keys_in(action) for action in bpy.data.actions if action.users))
        assert self.keys <= kept | {(*each[:3], None) for each in kept}
        for name, keys in self.takes.items():
            assert bpy.data.actions[name].users and keys_in(bpy.data.actions[name], curves.is_baked) == keys


@pytest.mark.parametrize("seed", range(int(os.environ.get("RBSIM_TEST_SESSIONS", "25"))))
def test_nothing_is_lost_and_each_bake_starts_from_what_was_seen(scene, tmp_path, seed):
    build(scene)
    user = User(seed, tmp_path / "session.blend")
    acts = [user.bake] * 4 + [user.edit] * 4 + [user.key, user.claim, user.reparent, user.scrub] * 2
    acts += [user.clear, user.duplicate, user.reopen]
    for act in (*user.random.choices(acts, k=STEPS - 2), user.bake, user.clear):
        obj = user.random.choice(user.bodies)
        user.subject = obj.name
        print(act.__name__, obj.name, bpy.context.scene.frame_current)
        act(obj)
        user.check()
    assert not any("backup" in curve.data_path for obj in user.bodies for curve in curves.curves_of(obj))
