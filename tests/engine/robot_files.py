"""Small URDF and mesh files, written as a test needs them."""

import warnings

import rbsim

LIMIT = '<limit lower="-2" upper="2" effort="50" velocity="20"/>'
# A unit tetrahedron in the corner of the axes: a sixth of a cubic metre.
CORNER = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
CORNER_OBJ = "".join(
    [
        *(f"v {x} {y} {z}\n" for x, y, z in CORNER[0]),
        *(f"f {a + 1} {b + 1} {c + 1}\n" for a, b, c in CORNER[1]),
    ]
)
# That corner stretched to 1, 2 and 3 m, in two materials of which one is missing.
COLLADA = """<?xml version="1.0"?><COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.001" name="mm"/><up_axis>Y_UP</up_axis></asset>
<library_effects><effect id="e"><profile_COMMON><technique sid="t"><phong>
  <diffuse><color>1 0 0 1</color></diffuse></phong></technique></profile_COMMON></effect></library_effects>
<library_materials><material id="red"><instance_effect url="#e"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>
  <source id="p"><float_array id="a" count="12">0 0 0 1000 0 0 0 2000 0 0 0 3000</float_array>
    <technique_common><accessor source="#a" count="4" stride="3"><param name="X" type="float"/>
    <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common></source>
  <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
  <triangles material="one" count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 2 1</p></triangles>
  <polylist material="two" count="3"><input semantic="VERTEX" source="#v" offset="0"/>
    <vcount>3 3 3</vcount><p>0 1 3 0 3 2 1 2 3</p></polylist>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node id="n"><translate>500 0 0</translate>
  <instance_geometry url="#g"><bind_material><technique_common><instance_material symbol="one" target="#red"/>
  <instance_material symbol="two" target="#missing"/></technique_common></bind_material></instance_geometry>
</node></visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""


def inertial(mass=1, moments=(0.1, 0.1, 0.1), xyz="0 0 0", rpy="0 0 0", ixy=0):
    x, y, z = moments
    return (
        f'<inertial><origin xyz="{xyz}" rpy="{rpy}"/><mass value="{mass}"/>'
        f'<inertia ixx="{x}" iyy="{y}" izz="{z}" ixy="{ixy}" ixz="0" iyz="0"/></inertial>'
    )


def link(name, *inside):
    return f'<link name="{name}">{"".join(inside)}</link>\n'


def joint(name, kind, parent, child, *inside):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{"".join(inside)}</joint>\n'


def shape(role, geometry, *inside):
    return f"<{role}><geometry>{geometry}</geometry>{''.join(inside)}</{role}>"


def robot(*inside):
    return f'<robot name="test">\n{link("base")}{"".join(inside)}</robot>\n'


def one_arm(*inside, kind="continuous", on_joint=""):
    return robot(link("arm", *inside), joint("swing", kind, "base", "arm", on_joint))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def noting(call, *arguments, **options):
    """The result, and the text of each ModelWarning."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = call(*arguments, **options)
    return result, [str(doubt.message) for doubt in caught if doubt.category is rbsim.ModelWarning]


# One of most things that a URDF can hold.
GRIPPER = robot(
    '<material name="red"><color rgba="0.8 0.1 0.1 1"/></material>\n',
    link(
        "bras_é",
        inertial(2, (0.02, 0.03, 0.04), "0.2 0.01 0", "0.1 0.2 0.3", ixy=0.001),
        shape("visual", '<box size="0.4 0.05 0.06"/>', '<origin xyz="0.2 0 0"/><material name="red"/>'),
        shape(
            "collision", '<cylinder radius="0.04" length="0.3"/>', '<origin xyz="0.2 0 0" rpy="0 1.57 0"/>'
        ),
    ),
    link("palm", inertial(0.5, (0.001, 0.002, 0.002)), shape("collision", '<sphere radius="0.03"/>')),
    link("left", inertial(0.1, (1e-4, 1e-4, 1e-4))),
    link("right", inertial(0.1, (1e-4, 1e-4, 1e-4))),
    joint(
        "shoulder",
        "revolute",
        "base",
        "bras_é",
        '<origin xyz="0 0.1 0.5" rpy="0.3 -0.2 0.1"/><axis xyz="0 1 0"/>',
        '<limit lower="0.25" upper="2" effort="50" velocity="3"/><dynamics damping="0.5" friction="0.25"/>',
    ),
    joint("wrist", "fixed", "bras_é", "palm", '<origin xyz="0.4 0 0" rpy="0 0 1"/>'),
    joint("grip", "prismatic", "palm", "left", LIMIT),
    joint(
        "follow", "prismatic", "palm", "right", LIMIT, '<mimic joint="grip" multiplier="-1" offset="0.125"/>'
    ),
)
