"""Actuators such as <position>, as the <general> ones that they stand for."""

from __future__ import annotations

import math
from collections.abc import Mapping

from ..xml_text import Located
from .items import Item, merged

SHORTCUTS = ("motor", "position", "velocity", "intvelocity", "damper", "cylinder")
# Their laws are not ours. They keep their controls, which do nothing.
UNREAD = ("muscle", "adhesion", "dcmotor", "pid", "orientation", "plugin")
ACTUATORS = ("general", *SHORTCUTS, *UNREAD)
_LAW = ("gainprm", "biasprm", "dynprm", "gaintype", "biastype", "dyntype", "inheritrange")
_LAST_SHORTCUT = " shortcut"


def as_general(inherited: Mapping[str, str], element: Located) -> dict[str, str]:
    tag = element.tag
    if tag == "general":
        given = merged(inherited, element.attrib)
        return given | {_LAST_SHORTCUT: tag}
    # A shortcut takes no gains from one of another kind.
    if inherited.get(_LAST_SHORTCUT, tag) not in (tag, "general"):
        inherited = {key: words for key, words in inherited.items() if key not in _LAW}
    given = merged(inherited, element.attrib) | {_LAST_SHORTCUT: tag}
    if tag in UNREAD:
        return given | {"gaintype": tag}
    own, law = Item(element, merged({}, element.attrib)), Item(element, given)
    gain, bias, dynamics = parameters(law)
    kinds = {"gaintype": "fixed", "biastype": "affine", "dyntype": "none"}
    if tag == "motor":
        gain[0], kinds["biastype"] = 1.0, "none"
    elif tag in ("position", "intvelocity"):
        gain[0] = own.number("kp", gain[0])
        # Above zero, the last stands for a damping ratio.
        bias = [
            0.0,
            -gain[0],
            own.amount("dampratio") if own.has("dampratio") else -own.number("kv", -bias[2]),
        ]
        kinds["dyntype"] = "integrator" if tag == "intvelocity" else given.get("dyntype", "none")
        if own.has("timeconst"):
            dynamics[0] = own.amount("timeconst")
            kinds["dyntype"] = "filterexact" if dynamics[0] else "none"
    elif tag == "velocity":
        gain[0] = own.number("kv", gain[0])
        bias = [0.0, 0.0, -gain[0]]
    elif tag == "damper":
        gain = [0.0, 0.0, -own.amount("kv", -gain[2])]
        kinds |= {"gaintype": "affine", "biastype": "none"}
    else:
        gain[0] = own.number("area", gain[0])
        gain[0] = math.pi / 4 * own.number("diameter") ** 2 if own.has("diameter") else gain[0]
        bias, dynamics[0] = own.numbers("bias", bias, 1).tolist(), own.number("timeconst", dynamics[0])
        kinds["dyntype"] = "filter"
    numbers = zip(_LAW, (gain, bias, dynamics), strict=False)
    return given | kinds | {key: " ".join(map(repr, values)) for key, values in numbers}


def parameters(item: Item) -> list[list[float]]:
    """The first three of its gainprm, biasprm and dynprm."""
    plain = [1.0, 0.0, 0.0], [0.0, 0.0, 0.0], [1.0, 0.0, 0.0]
    given = [item.all_numbers(key)[:3].tolist() for key in _LAW[:3]]
    return [own + default[len(own) :] for own, default in zip(given, plain, strict=True)]
