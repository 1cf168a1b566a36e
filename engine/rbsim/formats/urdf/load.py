"""From a URDF file to a Spec."""

from __future__ import annotations

import os
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from ...errors import ModelError, ModelWarning, WarningCode
from ...model.mass import impossible_inertia
from ...model.model import Spec
from ...spec import checks
from ...spec.bodies import Body, naming_body
from ...spec.joints import Fixed, Free
from ..xml_text import MOST_BYTES, parsed, read_bytes
from .expanding import Arguments, expanded
from .mesh_library import MeshLibrary
from .read_joints import Mount, choose_starts, read_mount
from .read_links import LinkReader
from .repairs import repaired
from .spelling import passed_over, version_of
from .values import EXPAND_XACRO, EXTRA, Notes, child, is_unexpanded, label, number, text

MOST_LINKS = 10_000

AnyPath = str | os.PathLike[str]


def load_urdf(
    path: AnyPath,
    floating: bool = False,
    mimic: bool = True,
    meshes: bool = True,
    repair: bool = False,
    *,
    motors: str | None = None,
    search: AnyPath | Iterable[AnyPath] = (),
    xacro: bool | Arguments = False,
) -> Spec:
    """Read a robot. Each link becomes a body of its name, and each joint keeps its name, zero and limits.

    Args:
        floating: the root link is free, and not fixed to the world.
        mimic: mimic joints are coupled to their leaders, and do not move on their own.
        meshes: False opens no mesh file, and leaves those shapes out.
        repair: mend missing masses, impossible inertias and reversed limits. Each repair gives a warning that
            starts with "Repaired".
        motors: "effort", "speed" or "position" puts such a motor on each hinge and slider that mimics none.
        search: more folders in which to look for packages and meshes.
        xacro: True, or its arguments by name, expands the file first. That evaluates its expressions, which can run
            any code, so use it only on files that you trust.
    """
    for what, given in (("floating", floating), ("mimic", mimic), ("meshes", meshes), ("repair", repair)):
        checks.flag(what, given)
    if motors is not None:
        checks.choice("motors", motors, ("effort", "speed", "position"))
    arguments = xacro if isinstance(xacro, Mapping) else {} if checks.flag("xacro", xacro) else None
    file, folders = Path(os.path.abspath(path)), search_folders(search)
    found: list[ModelWarning] = []
    try:
        robot = read_robot(file, None if arguments is None else expanded(file, arguments, folders))
        extra = child(robot, EXTRA)
        spec = Spec(name=_robot_name(robot, file, found), duration=number(extra, "duration") or None)
        found += passed_over(robot)
        root, mounts = _read_tree(robot, found, mimic, repair)
        library = MeshLibrary(file.parent, folders) if meshes else None
        bodies = _read_bodies(robot, root, mounts, LinkReader(robot, library, repair), found)
        found += library.missing() if library else ()
        # A root that only holds floating joints stands for the world, and the robot floats already.
        holds = [mount.joint for mount in mounts if mount.parent == root]
        if floating and (bodies[0].mass or not holds or not all(isinstance(joint, Free) for joint in holds)):
            bodies[0] = replace(bodies[0], joint=Free())
        for body in repaired(bodies, found) if repair else bodies:
            spec.add_body(**vars(body))
            if body.inertia is not None and (
                warning := impossible_inertia(body.name, np.array(body.inertia))
            ):
                found.append(warning)
        for pair in extra.findall("exclude"):
            spec.exclude_collision(text(pair, "first"), text(pair, "second"))
    except ModelError as error:
        raise ModelError(f"{file.name}: {error}", error.body) from None
    links = {mount.name: mount.link for mount in mounts}
    for mount in mounts:
        if mount.mimic:
            spec.add_coupling(mount.link, links[mount.mimic.leader], ratio=mount.mimic.ratio)
        elif motors and mount.joint.nq == 1:
            spec.add_motor(mount.link, mode=motors)
    for warning in found:
        warnings.warn(warning, stacklevel=2)
    return spec


def search_folders(search: AnyPath | Iterable[AnyPath]) -> list[Path]:
    given = [search] if isinstance(search, str | os.PathLike) else search
    folders = [Path(os.path.abspath(each)) for each in given]
    for folder in folders:
        if not folder.is_dir():
            raise ModelError(f"The search folder {str(folder)!r} does not exist. Check its path.")
    return folders


def _robot_name(robot: Element, file: Path, found: list[ModelWarning]) -> str:
    if (name := label(robot)) and not is_unexpanded(name):
        return name
    found.append(
        ModelWarning(
            f"The robot has no name, so it is called {file.stem!r}. Give <robot> one.",
            code=WarningCode.FILE_FLAW,
        )
    )
    return file.stem


def _named(robot: Element, tag: str) -> Iterator[tuple[str, Element]]:
    """Yield the name and element of each such tag directly under <robot>.

    Vendors' blocks use the same tags for other things.
    """
    names: set[str] = set()
    for element in robot.findall(tag):
        if (name := text(element, "name")) in names:
            raise ModelError(f"two {tag}s are named {name!r}. Give each its own name.")
        if len(names) >= MOST_LINKS:
            raise ModelError(f"it is past the limit of {MOST_LINKS:,} {tag}s. Split the robot.")
        names.add(name)
        yield name, element


def _read_tree(
    robot: Element, found: list[ModelWarning], mimic: bool, repair: bool
) -> tuple[str, list[Mount]]:
    """The root link, and the joints in depth-first order."""
    xacro = sorted({element.tag for element in robot.iter() if element.tag.startswith("xacro:")})
    links, mounts = dict(_named(robot, "link")), []
    for name, element in _named(robot, "joint"):
        with naming_body(name, "Joint"):
            mounts.append(
                read_mount(element, name, Notes(found, f"Joint {name!r}"), mimic, repair, version_of(robot))
            )
    try:
        root, mounts = _depth_first(links, mounts)
    except ModelError as error:
        hint = f" Or is it unexpanded xacro? {EXPAND_XACRO}" if xacro else ""
        raise ModelError(f"{error}{hint}", error.body) from None
    if xacro:
        message = f"The file has xacro tags ({', '.join(xacro[:5])}), which are passed over. {EXPAND_XACRO}"
        found.append(ModelWarning(message, code=WarningCode.FILE_FLAW))
    choose_starts(mounts)
    return root, mounts


def _depth_first(links: Collection[str], mounts: list[Mount]) -> tuple[str, list[Mount]]:
    if not links:
        raise ModelError("it has no <link>. Add one.")
    above: dict[str, Mount] = {}
    below: dict[str, list[Mount]] = {name: [] for name in links}
    for mount in mounts:
        for role, link in (("parent", mount.parent), ("child", mount.link)):
            if link not in links:
                problem = f"Joint {mount.name!r} has the {role} link {link!r}, which the file does not define"
                raise ModelError(f"{problem}. Add that <link>, or correct the name.", mount.link)
        if (other := above.setdefault(mount.link, mount)) is not mount:
            problem = f"Link {mount.link!r} is the child of both {other.name!r} and {mount.name!r}"
            raise ModelError(f"{problem}. URDF has no loops: remove one of those joints.", mount.link)
        below[mount.parent].append(mount)
    roots = [name for name in links if name not in above]
    if len(roots) > 1:
        problem = f"Links {roots[0]!r} and {roots[1]!r} both have no parent, and a robot has one root"
        raise ModelError(f"{problem}. Join them with a joint.", roots[1])
    ordered, waiting = [], [mount for root in roots for mount in reversed(below[root])]
    while waiting:
        ordered.append(above.pop(waiting.pop().link))
        waiting += reversed(below[ordered[-1].link])
    if above:
        link, passed = next(iter(above)), set()
        while link not in passed:
            passed.add(link)
            link = above[link].parent
        problem = f"Joint {above[link].name!r} is part of a cycle, in which link {link!r} hangs from itself"
        raise ModelError(f"{problem}. URDF has no loops: remove one of its joints.", link)
    return roots[0], ordered


def _read_bodies(
    robot: Element, root: str, mounts: list[Mount], reader: LinkReader, found: list[ModelWarning]
) -> list[Body]:
    loose = {}
    for name, element in _named(robot, "link"):
        try:
            loose[name] = reader.read(element, name, Notes(found, f"Link {name!r}", name))
        except ModelError as error:
            raise ModelError(str(error) if error.body else f"Link {name!r}: {error}", name) from None
    bodies = [replace(loose[root], joint=Fixed())]
    for mount in mounts:
        orientation, position = mount.start_pose
        place = {"parent": mount.parent, "position": position, "orientation": orientation}
        bodies.append(Body(**{**vars(loose[mount.link]), **place, "joint": mount.joint}))
    return bodies


def read_robot(path: Path, data: bytes | None = None) -> Element:
    """Parse a file, or these bytes in its place, and return its <robot> element."""
    root = parsed(read_bytes(path, MOST_BYTES) if data is None else data, path)
    if root.tag == "mujoco":
        raise ModelError("it starts with <mujoco>, not with <robot>. Load it as MJCF.")
    if root.tag != "robot":
        raise ModelError(f"it starts with <{root.tag:.40}>, not with <robot>. Convert it to URDF first.")
    return root
