"""xacro files are expanded only when that is asked for, and need no ROS."""

import sys

import pytest
from robot_files import CORNER_OBJ, write

import rbsim
from rbsim.cli import main

XACRO = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'
PARTS = """<xacro:macro name="arm" params="name mass"><link name="${name}">
<inertial><mass value="${2 * mass}"/><inertia ixx="1" iyy="1" izz="1"/></inertial>
<visual><geometry><mesh filename="file://$(find parts)/corner.obj"/></geometry></visual></link></xacro:macro>"""
ROBOT = """<xacro:arg name="mass" default="1"/><xacro:arg name="twin" default="false"/>
<xacro:include filename="$(find robot_description)/urdf/inner.xacro"/><xacro:arm name="left" mass="$(arg mass)"/>
<xacro:if value="$(arg twin)"><link name="right"/>
<joint name="j" type="fixed"><parent link="left"/><child link="right"/></joint></xacro:if>
<gazebo><plugin>$(find absent)/config.yaml</plugin></gazebo>"""


@pytest.fixture
def path(tmp_path):
    """In a download whose folder has another name than its package, beside a second package."""
    write(tmp_path / "parts/arm.xacro", XACRO.format(PARTS))
    write(tmp_path / "parts/corner.obj", CORNER_OBJ)
    write(tmp_path / "robot-main/package.xml", "<package><name>robot_description</name></package>")
    write(
        tmp_path / "robot-main/urdf/inner.xacro",
        XACRO.format('<xacro:include filename="$(find parts)/arm.xacro"/>'),
    )
    return write(tmp_path / "robot-main/urdf/robot.urdf.xacro", XACRO.format(ROBOT))


def test_macros_arguments_and_packages_are_expanded(path):
    (plain,) = rbsim.load_urdf(path, xacro=True).bodies.values()
    assert (plain.name, plain.mass, len(plain.shapes)) == ("left", 2, 1)
    bodies = rbsim.load_urdf(path, xacro={"mass": 3, "twin": True}).bodies
    assert list(bodies) == ["left", "right"] and bodies["left"].mass == 6
    assert "ament_index_python.packages" not in sys.modules


def test_nothing_is_evaluated_unless_asked_for(tmp_path):
    path = write(tmp_path / "a.xacro", XACRO.format('<link name="${1 / 0}"/>'))
    with pytest.raises(rbsim.ModelError, match=r"which is xacro.*xacro=True or --xacro"):
        rbsim.load_urdf(path)
    with pytest.raises(rbsim.ModelError, match=r"xacro cannot expand it.*division by zero"):
        rbsim.load_urdf(path, xacro=True)


def test_a_package_that_is_missing_is_named_and_can_be_searched_for(path, tmp_path):
    (tmp_path / "far/repository").mkdir(parents=True)
    (tmp_path / "parts").rename(tmp_path / "far/repository/parts")
    with pytest.raises(rbsim.ModelError, match="Not found: the package 'parts'"):
        rbsim.load_urdf(path, xacro=True)
    assert rbsim.load_urdf(path, xacro=True, search=tmp_path / "far").bodies["left"].shapes


def test_the_commands(path, tmp_path, capsys):
    assert main(["info", str(path), "--xacro", "--arg", "mass:=4"]) == 0
    assert "mass 8 kg" in capsys.readouterr().out
    assert main(["expand", str(path), str(tmp_path / "out.urdf"), "--arg", "mass=5"]) == 0
    body = rbsim.load_urdf(tmp_path / "out.urdf").bodies["left"]
    assert body.mass == 10 and body.shapes
    assert main(["expand", str(path), str(path)]) == main(["info", str(path), "--arg", "mass=4"]) == 1
