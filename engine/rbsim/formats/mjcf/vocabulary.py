"""Naming the tags and attributes that are passed over.

Only those that are read, or that change nothing here, are listed. So a misspelt one is named, and so is one that a
later MuJoCo adds.
"""

from __future__ import annotations

from .document import Document, Losses
from .files import children
from .items import ORIENTATIONS
from .shortcuts import ACTUATORS, SHORTCUTS, UNREAD

# They tune MuJoCo's own solver and viewer, or hold the user's data.
_IDLE = {"name", "class", "group", "user", "margin", "gap", "solmix", "content_type"}
_UNCHECKED = {
    "visual",
    "statistic",
    "size",
    "custom",
    "option",
    "compiler",
    "camera",
    "light",
    "extension",
    "key",
}
_POSE = f"pos {' '.join(ORIENTATIONS)}"
_OF_ACTUATORS = (
    "joint jointinparent tendon site refsite body cranksite slidersite cranklength gear ctrlrange ctrllimited "
    "forcerange forcelimited actrange actlimited lengthrange armature damping inheritrange"
)
_OF_TENDONS = (
    "limited range stiffness damping springlength frictionloss armature actuatorfrclimited actuatorfrcrange"
)
_OF_LAWS = {
    "general": "gainprm biasprm dynprm gaintype biastype dyntype actdim actearly",
    "position": "kp kv dampratio timeconst",
    "intvelocity": "kp kv dampratio",
    "velocity": "kv",
    "damper": "kv",
    "cylinder": "timeconst area diameter bias",
}
_ATTRIBUTES = {
    "body": f"childclass mocap gravcomp fuse simple sleep {_POSE}",
    "frame": f"childclass {_POSE}",
    "replicate": "count sep offset euler childclass",
    "attach": "model body frame prefix",
    "inertial": f"mass diaginertia fullinertia {_POSE}",
    "joint": "type pos axis ref springref stiffness damping springdamper armature frictionloss limited range "
    "actuatorfrclimited actuatorfrcrange",
    "geom": "type size fromto mesh hfield fitscale mass density shellinertia contype conaffinity condim friction "
    f"priority material rgba castshadow {_POSE}",
    "site": f"type size fromto material mesh rgba {_POSE}",
    "mesh": "file scale refpos refquat vertex face texcoord facetexcoord normal smoothnormal inertia "
    "maxhullvert material",
    "hfield": "file nrow ncol size elevation",
    "texture": "type file builtin rgb1 rgb2 mark markrgb random width height gridsize gridlayout hflip vflip nchannel "
    "colorspace embed fileback filedown filefront fileleft fileright fileup",
    "material": "texture texrepeat texuniform rgba emission specular shininess reflectance metallic roughness",
    "layer": "role texture",
    "model": "file",
    "pair": "geom1 geom2 condim friction",
    "exclude": "body1 body2",
    "equality": "active",
    "equality/connect": "active body1 body2 site1 site2 anchor",
    "equality/weld": "active body1 body2 site1 site2 anchor relpose torquescale",
    "equality/joint": "active joint1 joint2 polycoef",
    "equality/tendon": "active tendon1 tendon2 polycoef",
    "fixed/joint": "joint coef",
    "spatial/site": "site",
    "spatial/geom": "geom sidesite",
    **dict.fromkeys(("tendon", "fixed", "spatial"), f"{_OF_TENDONS} width material rgba"),
    **{tag: f"{_OF_ACTUATORS} {_OF_LAWS.get(tag, '')}" for tag in ("general", *SHORTCUTS)},
    **dict.fromkeys(
        [
            "default",
            "asset",
            "worldbody",
            "freejoint",
            "contact",
            "actuator",
            "sensor",
            "keyframe",
            "deformable",
        ],
        "",
    ),
}
_KNOWN = {tag: _IDLE.union(words.split()) for tag, words in _ATTRIBUTES.items()}
_OF_SENSORS = _IDLE | {"site", "joint", "objtype", "objname", "reftype", "refname"}


def name_the_unread(document: Document, losses: Losses, sensors: set[str]) -> None:
    """`sensors` are the tags of those that are read. The others are named where they are left out."""
    waiting = [("", element) for element in children(document.root)]
    for parent, element in waiting:
        tag = element.tag
        is_unread_law = tag in UNREAD and parent in ("actuator", "default")
        if tag in _UNCHECKED or is_unread_law or (parent == "sensor" and tag not in sensors):
            continue
        known = _OF_SENSORS if parent == "sensor" else _KNOWN.get(f"{parent}/{tag}", _KNOWN.get(tag))
        if known is None or (parent == "actuator" and tag not in ACTUATORS):
            losses.add("These elements are left out, with all that is in them", f"<{tag:.40}>")
            continue
        for key, words in element.attrib.items():
            if key not in known and not key.startswith("sol") and words.strip() not in ("0", "false", "none"):
                losses.add("These attributes are passed over", f"{key:.40} of <{tag}>")
        waiting += [(tag, child) for child in children(element)]
    if document.compiler.flag("alignfree"):
        losses.add("These attributes are passed over", "alignfree of <compiler>")
