"""Files that cannot be read get a ModelError that says why."""

import itertools
import random
import re

import pytest
from robot_files import (
    CORNER_OBJ,
    GRIPPER,
    LIMIT,
    inertial,
    joint,
    link,
    noting,
    one_arm,
    robot,
    shape,
    write,
)

import rbsim

ENTITIES = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
BOMB = f'<!DOCTYPE robot [<!ENTITY e0 "ha">{ENTITIES}]><robot name="&e10;"/>'
A, B = link("a"), link("b")


def weld(parent, child):
    return joint(f"{parent}_{child}", "fixed", parent, child)


def mimic(name, leader):
    return joint(name, "revolute", "base", name, LIMIT, f'<mimic joint="{leader}"/>')


REFUSED = {
    "Joint 'wrist_a' has the parent link 'wrist'": robot(A, weld("wrist", "a")),
    "is part of a cycle": robot(A, B, weld("a", "b"), weld("b", "a")),
    "link 'base' hangs from itself": robot(weld("base", "base")),
    "'b' is the child of both": robot(A, B, weld("base", "a"), weld("a", "b"), weld("base", "b")),
    "'base' and 'a' both have no parent": robot(A),
    "two links are named 'a'": robot(A, A),
    "cycle of mimic joints": robot(A, B, mimic("a", "b"), mimic("b", "a")),
    "Joint 'swing': its type 'hinge' is unknown": one_arm(kind="hinge"),
    "Joint 'swing': Revolute axis has no length": one_arm(on_joint='<axis xyz="0 0 0"/>'),
    "Link 'arm': <mass> has value='nan'": one_arm(inertial("nan")),
    "value='1e999'": one_arm(inertial("1e999")),
    "a point for decimals": one_arm(inertial("0,5")),
    "Link 'arm': its mass is -1": one_arm(inertial(-1)),
    "Give 3 finite numbers": one_arm(inertial(xyz="0 0")),
    "which is xacro. Expand it first": one_arm(inertial("${mass}")),
    "unexpanded xacro?": '<robot name="r"><xacro:arm prefix="left"/></robot>',
    "declares XML entities": BOMB,
    "XML entities": BOMB.encode("utf-16"),
    "without a byte-order mark": BOMB.encode("utf-16-le"),
    "mismatched tag on line 4": "<!--\n\n-->\n<robot></link>",
    "it is empty": "",
    "starts with <sdf>": "<sdf/>",
    "limit of 20 MB": " " * 20_000_001,
    "limit of 500,000 XML elements": "<robot>" + "<a>" * 500_000,
    "limit of 10,000 links": robot(*(link(index) for index in range(10_000))),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_bad_file_is_refused_with_the_reason(words, tmp_path):
    with pytest.raises(rbsim.ModelError, match=f"^bad.urdf: .*{re.escape(words)}"):
        rbsim.load_urdf(write(tmp_path / "bad.urdf", REFUSED[words]))


def test_an_entity_bomb_in_a_mesh_is_refused(tmp_path):
    write(tmp_path / "part.dae", BOMB)
    with pytest.raises(rbsim.ModelError, match=r"'arm'.*'part\.dae'.*entities"):
        rbsim.load_urdf(write(tmp_path / "a.urdf", one_arm(shape("visual", '<mesh filename="part.dae"/>'))))


def test_a_chain_deeper_than_pythons_stack_loads(tmp_path):
    names = ["base", *(f"link{index}" for index in range(1500))]
    chain = [link(child) + weld(parent, child) for parent, child in itertools.pairwise(names)]
    assert list(rbsim.load_urdf(write(tmp_path / "a.urdf", robot(*chain))).bodies) == names


ODD_VALUES = (
    "| |0|-1|1e30|-1e30|1e-320|nan|inf|0 0 0|1e30 1e30 1e30|1e-200 0 0|${a}|é|&#10;|..|/|"
    f"base|palm|grip|follow|floating|planar|fixed|{'a' * 300}"
).split("|")


def mutated(text, rng):
    for _ in range(rng.choice((1, 1, 2, 3))):
        values, tags = (
            list(re.finditer(pattern, text)) for pattern in ('(?<==")[^"]*', r"<(\w+)[^<>]*(/>|>.*?</\1>)")
        )
        value, tag, at = rng.choice(values), rng.choice(tags), rng.randrange(len(text))
        (start, end), new = rng.choice(
            [
                *[(value.span(), rng.choice(ODD_VALUES))] * 4,
                (value.span(), rng.choice(values)[0]),
                (tag.span(), rng.choice(["", tag[0] * 2, rng.choice(tags)[0]])),
                ((at, at + rng.randrange(3)), chr(rng.randrange(256))),
            ]
        )
        text = text[:start] + new + text[end:]
    return text


@pytest.mark.parametrize("seed", range(4))
def test_a_mutated_file_gives_a_model_or_a_model_error(seed, tmp_path):
    write(tmp_path / "corner.obj", CORNER_OBJ)
    mesh = shape("collision", '<mesh filename="package://p/corner.obj" scale="1 2 3"/>')
    original, rng, models = GRIPPER.replace('"left">', f'"left">{mesh}'), random.Random(seed), 0
    for _ in range(250):
        path = write(tmp_path / "a.urdf", mutated(original, rng))
        options = {"floating": rng.random() < 0.5, "repair": rng.random() < 0.5}
        try:
            spec, _ = noting(rbsim.load_urdf, path, **options)
            models += isinstance(noting(spec.compile)[0], rbsim.Model)
        except rbsim.ModelError:
            continue
    assert 30 < models < 220
