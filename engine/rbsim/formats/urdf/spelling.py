"""What a URDF file says that would be passed over without a word: slips of the pen, and newer versions."""

from __future__ import annotations

import difflib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from xml.etree.ElementTree import Element

from ...errors import ModelWarning, WarningCode
from .values import MOMENTS, label

NEWEST_VERSION = (1, 2)
_UNENFORCED = ("acceleration", "deceleration", "jerk")
# By tag: the attributes and the children that the standard gives it.
_ATTRIBUTES = {
    "origin": ("xyz", "rpy", "quat_xyzw"),
    "axis": ("xyz",),
    "limit": ("lower", "upper", "effort", "velocity", *_UNENFORCED),
    "dynamics": ("damping", "friction"),
    "mimic": ("joint", "multiplier", "offset"),
    "inertia": tuple(MOMENTS),
    "mesh": ("filename", "scale"),
}
_CHILDREN = {
    "robot": ("link", "joint", "material"),
    "link": ("inertial", "visual", "collision"),
    "joint": ("origin", "parent", "child", "axis", "limit", "dynamics", "mimic"),
    "inertial": ("origin", "mass", "inertia"),
    "visual": ("origin", "geometry", "material"),
    "collision": ("origin", "geometry"),
    "geometry": ("box", "sphere", "cylinder", "capsule", "mesh"),
}
_REPEATABLE = ("link", "joint", "visual", "collision", "material")
# A material in the wrong place is common, and costs at most a colour.
_STANDARD_TAGS = {tag for tags in _CHILDREN.values() for tag in tags} - {"material"}


def version_of(robot: Element) -> tuple[int, int]:
    found = re.match(r"(\d{1,9})(?:\.(\d{1,9}))?", label(robot, "version"))
    return (int(found[1]), int(found[2] or 0)) if found else (1, 0)


def passed_over(robot: Element) -> Iterator[ModelWarning]:
    """A warning for each kind of thing in a file that has no effect, though it looks as if it should."""
    owners: dict[str, list[str]] = {}
    if version_of(robot) > NEWEST_VERSION:
        version, known = label(robot, "version")[:20], ".".join(map(str, NEWEST_VERSION))
        flaw = f"is of URDF version {version}, and what is new since {known} is passed over. Upgrade rbsim."
        owners[flaw] = ["The file"]
    waiting = [(robot, "The file")]
    for element, owner in waiting:
        for flaw in (*_of_attributes(element), *_of_children(element)):
            owners.setdefault(flaw, []).append(owner)
        for inside in element:
            if inside.tag in _CHILDREN.get(element.tag, ()):
                waiting.append(
                    (inside, f"{inside.tag.title()} {label(inside)!r}" if element is robot else owner)
                )
    for flaw, found in owners.items():
        first, *others = dict.fromkeys(found)
        more = f" The same goes for {len(others)} more." if others else ""
        yield ModelWarning(f"{first} {flaw}{more}", code=WarningCode.FILE_FLAW)


def _meant(word: str, known: Collection[str]) -> str | None:
    """The known word of which this looks like a slip. Vendors' own words look like none."""
    swapped = [each for each in known if sorted(each) == sorted(word.lower())]
    close = swapped or difflib.get_close_matches(word.lower()[:40], known, n=1, cutoff=0.8)
    return close[0] if close and ":" not in word else None


def _of_attributes(element: Element) -> Iterator[str]:
    known = _ATTRIBUTES.get(element.tag, ())
    for key in element.keys() if known else ():
        # Any word in an <origin> is meant to place something.
        meant = (
            None if key in known else _meant(key, known) or (element.tag == "origin" and " or ".join(known))
        )
        if meant and meant not in element.attrib and ":" not in key:
            yield f"has {key:.40}= in its <{element.tag}>, which is passed over. Did you mean {meant}?"
    if element.tag == "limit" and any(key in element.attrib for key in _UNENFORCED):
        yield "limits its acceleration or jerk, which a motor does not enforce. Keep its targets within them."


def _of_children(element: Element) -> Iterator[str]:
    known = _CHILDREN.get(element.tag, ())
    counts = Counter(inside.tag for inside in element)
    for tag, count in counts.items() if known or element.tag in _STANDARD_TAGS else ():
        if tag in known:
            differ = count > 1 and len({_content(each) for each in element.findall(tag)}) > 1
            if differ and tag not in _REPEATABLE:
                yield f"has more than one <{tag}> in a <{element.tag}>, and only the first counts. Remove the others."
        elif tag in _STANDARD_TAGS:
            yield f"has <{tag}> directly in <{element.tag}>, where it is passed over. Move it."
        elif meant := _meant(tag, known):
            yield f"has a <{tag:.40}>, which is passed over. Did you mean <{meant}>?"
    if element.tag == "geometry" and len(counts.keys() & set(known)) > 1:
        yield "has several shapes in one <geometry>, and only the first counts. Give each its own."


def _content(element: Element) -> tuple[object, ...]:
    return tuple((each.tag, *sorted(each.items())) for each in element.iter())
