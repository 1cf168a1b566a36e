"""From a Spec to a URDF file and its meshes."""

from __future__ import annotations

import os
import warnings
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ...errors import ModelError, ModelWarning, WarningCode
from ...model.model import Spec
from ...model.tree import Tree
from ...spec.bodies import Body
from ...spec.checks import IDENTITY, ORIGIN
from ...spec.joints import Fixed, Free
from ...spec.scene import known
from ..replacing import Drafts, check_writable
from .left_out import left_out
from .names import Names, writable
from .read_joints import Mimic
from .values import EXTRA, Notes, spelled
from .write_joints import steps_of
from .write_links import LinkWriter, file_name_part

# Other tools take a link of this name for the world itself.
WORLD = "world"
# MuJoCo may drop the folders from meshes' paths, and refuses point masses and massless links that move.
_FOR_MUJOCO = {"strippath": "false", "boundmass": "1e-12", "boundinertia": "1e-14"}


def save_urdf(spec: Spec, path: str | os.PathLike[str], *, root: str | None = None) -> None:
    """Write a robot, with its meshes as OBJ files in a folder `<name>_meshes` beside it.

    What URDF cannot say is written as an equivalent, or named in a ModelWarning.

    Args:
        root: write only this body and those under it. If it is Fixed or Free, it becomes the root link.
    """
    file = Path(path)
    if not file.parent.is_dir():
        raise ModelError(f"The folder {str(file.parent)!r} does not exist. Create it first.")
    whole = spec
    if root is not None:
        spec = _branch(spec, known(root, spec.bodies, "root"))
    found = list(left_out(whole, spec.bodies))
    robot = Element("robot", name=writable(spec.name))
    writer = LinkWriter(robot, _mesh_folder(file))
    _write_tree(spec, robot, writer, found)
    SubElement(SubElement(robot, "mujoco"), "compiler", _FOR_MUJOCO)
    ElementTree.indent(robot)
    check_writable(file)
    with Drafts() as drafts:
        for text, name in writer.meshes.items():
            drafts.make_folder((file.parent / name).parent)
            with drafts.draft_of(file.parent / name, like=file) as draft:
                draft.write_text(text, encoding="ascii")
        with drafts.draft_of(file) as draft:
            draft.write_bytes(ElementTree.tostring(robot, "utf-8", xml_declaration=True) + b"\n")
    for warning in found:
        warnings.warn(warning, stacklevel=2)


def _branch(spec: Spec, root: str) -> Spec:
    branch, top = Spec(name=spec.name, duration=spec.duration), spec.bodies[root]
    # A URDF leaves it to its user where the robot stands, and whether it floats.
    if isinstance(top.joint, Fixed | Free):
        top = replace(top, joint=Fixed(name=top.joint.name), position=ORIGIN, orientation=IDENTITY)
    branch.add_body(**vars(replace(top, parent=None)))
    for body in spec.bodies.values():
        if body.parent in branch.bodies:
            branch.add_body(**vars(body))
    for part in (*spec.motors, *spec.couplings):
        if all(name in branch.bodies for name in part.bodies):
            branch.add_part(part)
    for pair in spec.exclusions:
        if all(name in branch.bodies for name in pair):
            branch.exclude_collision(*pair)
    return branch


def _mesh_folder(file: Path) -> str:
    """A plain name that every reader resolves, and that no other URDF in the folder shares."""
    plain = file_name_part(file.stem)
    return (
        f"{plain}_meshes"
        if plain == file.stem
        else f"{plain}_{zlib.crc32(os.fsencode(file.stem)):08x}_meshes"
    )


def _write_tree(spec: Spec, robot: Element, writer: LinkWriter, found: list[ModelWarning]) -> None:
    tree, root = Tree(spec), _root_of(spec)
    link_names, joint_names = Names(*([] if root and root.name == WORLD else [WORLD])), Names()
    links = {name: link_names.take(name) for name in spec.bodies}
    # A joint that has a coordinate has the first claim to its name.
    jointed = sorted(
        (body for body in spec.bodies.values() if body is not root), key=lambda body: not body.joint.nv
    )
    joints = {body.name: joint_names.take(body.joint.name or body.name) for body in jointed}
    motors, mimics = {motor.body: motor for motor in spec.motors}, _mimics(spec, joints, found)
    if root is None:
        SubElement(robot, "link", name=WORLD)
    for name, body in spec.bodies.items():
        notes = Notes(found, f"Body {name!r}", name, WarningCode.NOT_EXPORTED)
        if links[name] != name:
            notes.add(f"is written as the link {links[name]!r}, since its own name is taken or padded.")
        if body.joint.name not in (None, joints.get(name)):
            written = (
                "left out" if body is root else f"written as {joints[name]!r}, since that is taken or padded"
            )
            notes.add(f"has a joint whose name is {written}.")
        writer.write(tree.nodes[name], links[name])
        if body is root:
            continue
        parent = links[body.parent] if body.parent else links[root.name] if root else WORLD
        steps = steps_of(body, joints[name], motors.get(name), mimics.get(name), notes)
        for step in steps:
            joint = joint_names.take(joints[name] + step.suffix) if step.suffix else joints[name]
            link = links[name] if step is steps[-1] else link_names.take(f"{joint}_link")
            if step is not steps[-1]:
                SubElement(robot, "link", name=link)
            step.write(robot, joint, parent, link)
            parent = link
    if spec.duration or spec.exclusions:
        extra = SubElement(robot, EXTRA, {"duration": spelled(spec.duration)} if spec.duration else {})
        for first, second in spec.exclusions:
            SubElement(extra, "exclude", first=links[first], second=links[second])


def _root_of(spec: Spec) -> Body | None:
    """The body that can stand for the world, since it is fixed at its origin."""
    tops = [body for body in spec.bodies.values() if body.parent is None]
    for body in tops:
        is_at_origin = (body.position, body.orientation) == (ORIGIN, IDENTITY)
        if is_at_origin and isinstance(body.joint, Fixed) and (len(tops) == 1 or body.name == WORLD):
            return body
    return None


def _mimics(spec: Spec, joints: Mapping[str, str], found: list[ModelWarning]) -> dict[str, Mimic]:
    """The couplings as mimics, by body. A joint can mimic only one other, so a second coupling is turned round."""
    mimics: dict[str, Mimic] = {}
    leaders: dict[str, str] = {}

    def head(name: str) -> str:
        while name in leaders:
            name = leaders[name]
        return name

    for coupling in spec.couplings:
        body, other, ratio = coupling.body, coupling.other, coupling.ratio
        if body in leaders and ratio:
            body, other, ratio = other, body, 1 / ratio
        if body in leaders or head(other) == body:
            message = f"{coupling.title} is left out: in URDF a joint mimics one other, and not in a cycle."
            found.append(ModelWarning(message, coupling.body, code=WarningCode.NOT_EXPORTED))
            continue
        start, other_start = (vars(spec.bodies[name].joint)["start"] for name in (body, other))
        leaders[body], mimics[body] = other, Mimic(joints[other], ratio, start - ratio * other_start)
    return mimics
