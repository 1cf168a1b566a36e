"""Which of the scene's robots a file of motion is for, and what it calls their bodies and joints."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import bpy

import rbsim

from ..blender import messages
from ..blender.owners import ancestry, title_of
from ..rig.rig import ReadRig
from ..scene import hierarchy, homes

# What is left of a long name when Blender has made room for its number, in bytes.
_LONGEST_STEM = 59
_MOST_LISTED = 8


@dataclass(frozen=True)
class Match:
    """A robot is a tree of bodies, or a lone one. All is by the names in the scene's Spec.

    Attributes:
        members: parents first.
        bodies, joints, rotors: the file's name for each that it has.
    """

    members: list[str]
    motion: rbsim.RecordedMotion
    bodies: dict[str, str]
    joints: dict[str, str]
    rotors: dict[str, str]

    @property
    def claims(self) -> set[tuple[str, str]]:
        joints = {("joint", self.motion.titles[name]) for name in self.joints.values()}
        return joints or {("body", name) for name in self.bodies.values()}


def listed(names: Iterable[str]) -> str:
    first = [repr(name) for name in names]
    more = len(first) - _MOST_LISTED
    return ", ".join(first[:_MOST_LISTED]) + f" and {more:,} more" * (more > 0)


def matches_in(context: bpy.types.Context, rig: ReadRig, path: str) -> list[Match]:
    """The robots that play the file, the best match first. Of those that fit the same names, only one does."""
    active = set(ancestry(hierarchy.active_body(context)))
    beside = {it for it in getattr(context.object, "users_collection", ()) if it != context.scene.collection}

    def favour(members: list[str]) -> tuple[bool, bool]:
        owners = [rig.bodies[name].owner for name in members]
        obj = owners[0].id_data
        return not active.isdisjoint(owners), not beside.isdisjoint(obj.users_collection) or obj.select_get()

    def rank(match: Match) -> tuple[object, ...]:
        return bool(match.joints), *favour(match.members), len(match.joints), len(match.bodies)

    found = _candidates(rig, path, sorted(_robots(rig), key=favour, reverse=True))
    chosen: list[Match] = []
    taken: dict[tuple[str, str], Match] = {}
    for match in sorted(found, key=rank, reverse=True):
        rival = next((taken[claim] for claim in match.claims if claim in taken), None)
        if rival is None:
            chosen.append(match)
            taken |= dict.fromkeys(
                {*match.claims, *(("body", name) for name in match.bodies.values())}, match
            )
        elif rank(rival) == rank(match) and any(rig.spec.bodies[name].joint.nq for name in match.members):
            first, second = (title_of(rig.bodies[each.members[0]].owner) for each in (rival, match))
            raise rbsim.ModelError(
                f"The file fits both {first} and {second}. Click on the one that should move."
            )
    return chosen


def mismatch(rig: ReadRig, run: rbsim.RecordedMotion, file: str) -> rbsim.ModelError:
    own = [body.joint.name or name for name, body in rig.spec.bodies.items() if body.joint.nq]
    return rbsim.ModelError(
        f"{file!r} has {listed(run.joints or run.bodies)}, but the scene's joints and free bodies are "
        f"{listed(own) or 'none'}. Import the robot that it was run with, or give them the same names."
    )


def warn_of_unmatched(matches: list[Match]) -> None:
    motion = matches[0].motion
    used = {match.motion.titles[name] for match in matches for name in match.joints.values()}
    bodies = {name for match in matches for name in match.bodies.values()}
    rotors = {name for match in matches for name in match.rotors.values()}
    left = [
        *(title for title in (*motion.titles.values(), *motion.unmatched) if title not in used),
        *(name for name in motion.bodies if name not in bodies),
        *(name for name in motion.rotors if name not in rotors),
    ]
    if left:
        messages.warn_of_scene(f"Nothing in the scene plays the file's {listed(dict.fromkeys(left))}.")


def _robots(rig: ReadRig) -> list[list[str]]:
    """What was imported apart stays apart, though it may since have been put on a table or an arm."""
    trees: dict[str, list[str]] = {}
    for name, source in rig.bodies.items():
        parent = rig.spec.bodies[name].parent
        trees[name] = trees[parent] if parent in trees and homes.of(source.owner) is None else []
        trees[name].append(name)
    return [members for name, members in trees.items() if members[0] == name]


def _candidates(rig: ReadRig, path: str, robots: list[list[str]]) -> list[Match]:
    """A log is read once for each kind of robot, since its columns may go by a robot's order of joints."""
    found, read, errors = [], dict[object, rbsim.RecordedMotion | None](), []
    for members in robots:
        joints = _log_joints(rig, members)
        if (kind := tuple((type(joint), joint.name) for joint in joints.values())) not in read:
            try:
                read[kind] = rbsim.load_motion(path, _bare_model(joints) if joints else None)
            except rbsim.ModelError as error:
                read[kind] = None
                errors.append((not joints, error))
        if (motion := read[kind]) and motion.bodies:
            return _in_run(rig, robots, motion, Path(path).name)
        if motion and (own := {name: it.name for name, it in joints.items() if it.name in motion.joints}):
            found.append(Match(members, motion, {}, own, {}))
    if not found and errors:
        raise min(errors, key=lambda entry: entry[0])[1]
    if not found:
        raise rbsim.ModelError(f"{Path(path).name!r} has no value for any joint's position.")
    return found


def _log_joints(rig: ReadRig, members: list[str]) -> dict[str, rbsim.Joint]:
    """The hinges and sliders, named as they were before any copy was made."""
    jointed = [name for name in members if rig.spec.bodies[name].joint.nq == 1]
    names = _distinct({name: rig.bodies[name].owner.rbsim.joint_name or _plain(name) for name in jointed})
    return {name: replace(rig.spec.bodies[name].joint, name=own) for name, own in names.items()}


def _bare_model(joints: dict[str, rbsim.Joint]) -> rbsim.Model:
    """Only the names and kinds count, so a robot with no masses will do."""
    spec = rbsim.Spec()
    for name, own in _distinct({name: _plain(name) for name in joints}).items():
        bare = type(joints[name])(
            **{field: vars(joints[name])[field] for field in ("name", "start", "limits")}
        )
        spec.add_body(own, joint=bare, mass=1, inertia=(1, 1, 1))
    return spec.compile()


def _distinct(wanted: dict[str, str]) -> dict[str, str]:
    """Those that want the same name keep their own."""
    counts = Counter(wanted.values())
    return {name: own if counts[own] == 1 else name for name, own in wanted.items()}


def _in_run(rig: ReadRig, robots: list[list[str]], motion: rbsim.RecordedMotion, file: str) -> list[Match]:
    found, (bodies, stems, rotors) = [], map(_by_stem, (motion.bodies, motion.joints, motion.rotors))
    holders = {rotor.name: rotor.body for rotor in (*rig.spec.rotors, *rig.spec.helicopter_rotors)}
    for members in robots:
        jointed = [name for name in members if rig.spec.bodies[name].joint.nq in (1, 3, 4)]
        by_body, joints = _paired(jointed, stems), {}
        for name in jointed:
            # In a run of two copies, the joints of the second are named after its bodies.
            tries = (
                name if name != _plain(name) else None,
                rig.bodies[name].owner.rbsim.joint_name,
                by_body.get(name),
            )
            joint = rig.spec.bodies[name].joint
            if own := next((it for it in tries if it and motion.fits(it, joint)), None):
                joints[name] = own
        blades = _paired([name for name, holder in holders.items() if holder in members], rotors)
        match = Match(members, motion, _paired(members, bodies), joints, blades)
        if joints or (match.bodies and (not jointed or len(match.bodies) == len(members))):
            found.append(match)
    if not found:
        raise mismatch(rig, motion, file)
    return found


def _plain(name: str) -> str:
    return re.sub(r"\.\d{3,}$", "", name)


def _by_stem(names: Iterable[str]) -> dict[bytes, list[str]]:
    groups = defaultdict(list)
    for name in sorted(names):
        groups[_plain(name).encode()[:_LONGEST_STEM]].append(name)
    return dict(groups)


def _paired(names: Collection[str], theirs: dict[bytes, list[str]]) -> dict[str, str]:
    """The file's name for each of these. Those that differ only in Blender's numbers pair up in order."""
    pairs: dict[str, str] = {}
    for stem, own in _by_stem(names).items():
        others = theirs.get(stem, [])
        pairs |= (
            dict(zip(own, others, strict=True))
            if len(own) == len(others)
            else {it: it for it in own if it in others}
        )
    return pairs
