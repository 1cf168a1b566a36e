"""MJCF models of the kinds that people bring, written for these tests."""

import struct
import zlib

ARM = """
<mujoco model="arm">
  <compiler angle="radian" meshdir="assets" texturedir="assets" autolimits="true"/>
  <option integrator="implicitfast"/>
  <default><default class="arm">
    <material specular="0.5"/>
    <joint armature="0.1" damping="1" axis="0 0 1" range="-2.9 2.9"/>
    <general dyntype="none" biastype="affine" ctrlrange="-2.9 2.9" forcerange="-87 87"/>
    <default class="finger"><joint axis="0 1 0" type="slide" range="0 0.04"/></default>
    <default class="visual"><geom type="mesh" contype="0" conaffinity="0" group="2"/></default>
    <default class="collision"><geom type="mesh" group="3"/>
      <default class="pad"><geom type="box" size="0.01 0.004 0.02" pos="0 0.004 0.04" group="1"/></default>
    </default>
  </default></default>
  <asset>
    <texture name="paint" type="2d" file="paint.png"/>
    <material class="arm" name="painted" texture="paint"/>
    <mesh file="block.obj" scale="0.08 0.08 0.3"/>
    <mesh name="palm" file="block.obj" scale="0.05 0.14 0.05"/>
  </asset>
  <worldbody>
    <body name="base" childclass="arm">
      <geom class="visual" mesh="block" material="painted"/><geom class="collision" mesh="block"/>
      <body name="upper" pos="0 0 0.33" quat="1 -1 0 0">
        <inertial mass="3" pos="0 -0.1 0.01" fullinertia="0.03 0.01 0.028 -0.001 0.002 0.001"/>
        <joint name="shoulder"/>
        <geom class="visual" mesh="block" quat="1 1 0 0" material="painted"/>
        <body name="fore" pos="0 -0.32 0">
          <inertial mass="2" pos="0 -0.1 0" quat="1 2 3 4" diaginertia="0.02 0.015 0.01"/>
          <joint name="elbow" range="0.07 3"/>
          <geom class="visual" mesh="block" quat="1 1 0 0" material="painted"/>
          <geom class="collision" mesh="block" quat="1 1 0 0"/>
          <body name="hand" pos="0 -0.31 0" quat="1 1 0 0" gravcomp="0.5">
            <inertial mass="0.7" pos="0 0 0.03" diaginertia="0.001 0.0025 0.0017"/>
            <geom class="visual" mesh="palm" rgba="0.2 0.2 0.2 1"/><site name="wrist"/>
            <body name="left" pos="0 0 0.05">
              <inertial mass="0.015" pos="0 0 0" diaginertia="2.4e-6 2.4e-6 7.5e-7"/>
              <joint name="finger1" class="finger"/><geom class="pad"/>
            </body>
            <body name="right" pos="0 0 0.05" quat="0 0 0 1">
              <inertial mass="0.015" pos="0 0 0" diaginertia="2.4e-6 2.4e-6 7.5e-7"/>
              <joint name="finger2" class="finger"/><geom class="pad"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <tendon><fixed name="split"><joint joint="finger1" coef="0.5"/><joint joint="finger2" coef="0.5"/></fixed></tendon>
  <equality><joint joint1="finger1" joint2="finger2" solimp="0.95 0.99 0.001" solref="0.005 1"/></equality>
  <actuator>
    <general class="arm" name="first" joint="shoulder" gainprm="4500" biasprm="0 -4500 -450"/>
    <general class="arm" name="second" joint="elbow" gainprm="2000" biasprm="0 -2000 -200" ctrlrange="0.07 3"/>
    <general class="arm" name="grip" tendon="split" forcerange="-100 100" ctrlrange="0 255"
      gainprm="0.01568627451 0 0" biasprm="0 -100 -10"/>
  </actuator>
  <sensor><force name="load" site="wrist"/><jointpos name="bend" joint="elbow"/></sensor>
  <keyframe><key name="home" qpos="0.4 1.5 0.04 0.04" ctrl="0.4 1.5 255"/></keyframe>
  <contact><exclude body1="base" body2="upper"/></contact>
</mujoco>"""

_LEG = """
<body name="{0}_hip" pos="{1} {2} 0">
  <joint name="{0}_abduct" axis="1 0 0" range="-0.8 0.8"/>
  <geom type="cylinder" size="0.04 0.02" quat="1 1 0 0" mass="0.7"/>
  <body name="{0}_thigh" pos="0 {3} 0">
    <joint name="{0}_swing" range="-0.7 4.5"/><geom size="0.015" fromto="0 0 0 0 0 -0.21" mass="1"/>
    <body name="{0}_calf" pos="0 0 -0.21">
      <joint name="{0}_knee" range="-2.8 -0.9"/><geom size="0.01" fromto="0 0 0 0 0 -0.2" mass="0.15"/>
      <geom name="{0}" class="foot"/>
    </body>
  </body>
</body>"""
_LEGS = {
    "FR": (0.19, -0.05, -0.08),
    "FL": (0.19, 0.05, 0.08),
    "RR": (-0.19, -0.05, -0.08),
    "RL": (-0.19, 0.05, 0.08),
}
_SERVOS = [
    f'<position name="{leg}_{it}" joint="{leg}_{it}"/>' for leg in _LEGS for it in ("abduct", "swing", "knee")
]
DOG = f"""
<mujoco model="dog">
  <compiler angle="radian"/><option cone="elliptic" impratio="100"/>
  <default>
    <geom type="capsule" friction="0.6" margin="0.001" condim="1"/>
    <joint axis="0 1 0" damping="2" armature="0.01" frictionloss="0.2"/>
    <position kp="100" forcerange="-23.7 23.7" inheritrange="1"/>
    <default class="foot">
      <geom type="sphere" size="0.023" pos="0 0 -0.21" priority="1" condim="6" friction="0.8 0.02 0.01"/>
    </default>
  </default>
  <worldbody><body name="trunk" pos="0 0 0.445">
    <freejoint/><geom type="box" size="0.13 0.05 0.05" mass="5"/>
    {"".join(_LEG.format(name, *place) for name, place in _LEGS.items())}
  </body></worldbody>
  <actuator>{"".join(_SERVOS)}</actuator>
  <keyframe><key name="home" qpos="0 0 0.285 1 0 0 0 {"0 0.9 -1.8 " * 4}" ctrl="{"0 0.9 -1.8 " * 4}"/></keyframe>
</mujoco>"""

_FINGER = """
<frame euler="0 0 {1}">
  <body name="{0}_driver" pos="0 0.03 0.055">
    <joint name="{0}_driver" range="0 0.8" armature="0.005" damping="0.1"/><geom fromto="0 0 0 0 0.03 -0.004"/>
    <body name="{0}_coupler" pos="0 0.0315 -0.004">
      <joint name="{0}_coupler" range="-1.57 0"/><geom fromto="0 0 0 0 0.006 0.047"/>
    </body>
  </body>
  <body name="{0}_spring" pos="0 0.013 0.061">
    <joint name="{0}_spring" range="-0.3 0.8" stiffness="0.05" springref="2.62" damping="0.00125"/>
    <geom fromto="0 0 0 0 0.037 0.043"/>
    <body name="{0}_follower" pos="0 0.055 0.0375">
      <joint name="{0}_follower" range="-0.87 0.87" pos="0 -0.018 0.0065"/><geom fromto="0 0 0 0 -0.018 0.0065"/>
      <body name="{0}_pad" pos="0 -0.019 0.0135">
        <geom type="box" size="0.011 0.003 0.018" pos="0 -0.003 0.019" contype="1" conaffinity="1" friction="0.7"/>
      </body>
    </body>
  </body>
</frame>"""
GRIPPER = f"""
<mujoco model="gripper">
  <compiler angle="radian"/>
  <default>
    <joint axis="1 0 0" armature="0.001"/><geom type="capsule" size="0.004" contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <body name="base" pos="0 0 0.2">
      <geom type="cylinder" size="0.035 0.025" pos="0 0 0.025"/>
      {_FINGER.format("right", 0)}{_FINGER.format("left", 3.141592653589793)}
    </body>
  </worldbody>
  <tendon><fixed name="split">
    <joint joint="right_driver" coef="0.5"/><joint joint="left_driver" coef="0.5"/>
  </fixed></tendon>
  <equality>
    <connect anchor="0 0 0" body1="right_follower" body2="right_coupler"/>
    <connect anchor="0 0 0" body1="left_follower" body2="left_coupler"/>
    <joint joint1="right_driver" joint2="left_driver" polycoef="0 1 0 0 0"/>
  </equality>
  <actuator>
    <general name="fingers" tendon="split" forcerange="-5 5" ctrlrange="0 255" biastype="affine"
      gainprm="0.3137255 0 0" biasprm="0 -100 -10"/>
  </actuator>
</mujoco>"""

_ROTORS = [(-0.14, -0.18, -0.02), (-0.14, 0.18, 0.02), (0.14, 0.18, -0.02), (0.14, -0.18, 0.02)]
DRONE = f"""
<mujoco model="drone">
  <option density="1.225" viscosity="1.8e-5"/>
  <default><motor ctrlrange="0 13"/>
    <default class="rotor"><geom type="ellipsoid" size=".13 .13 .01" mass=".25"/></default>
  </default>
  <worldbody><body name="craft" pos="0 0 0.1">
    <freejoint/><site name="imu" pos="0 0 .02"/><geom type="box" size=".06 .027 .02" mass="0.325"/>
    {"".join(f'<geom class="rotor" pos="{x} {y} .05"/><site name="r{x}{y}" pos="{x} {y} .05"/>' for x, y, _ in _ROTORS)}
  </body></worldbody>
  <actuator>{"".join(f'<motor site="r{x}{y}" gear="0 0 1 0 0 {spin}"/>' for x, y, spin in _ROTORS)}</actuator>
  <sensor>
    <gyro name="spin" site="imu"/><accelerometer name="felt" site="imu"/>
    <framequat name="turn" objtype="site" objname="imu"/>
  </sensor>
  <keyframe><key name="hover" qpos="0 0 .3 1 0 0 0" ctrl="3.2495625 3.2495625 3.2495625 3.2495625"/></keyframe>
</mujoco>"""

HAND = """
<mujoco model="hand">
  <default>
    <joint axis="1 0 0" damping="0.05" armature="0.0002" frictionloss="0.01" range="0 90"/>
    <geom type="capsule" size="0.008"/><position forcerange="-1 1"/>
  </default>
  <worldbody><body name="palm" pos="0 0 0.2" xyaxes="0 1 0 0 0 1">
    <joint name="tilt" range="-30 10" actuatorfrcrange="-2 3"/><joint name="wave" axis="0 1 0" range="-40 30"/>
    <geom type="box" size="0.045 0.01 0.04" pos="0 0 0.04"/>
    <replicate count="4" offset="0.022 0 0" sep="_">
      <body name="near" pos="-0.033 0 0.09"><joint name="knuckle"/><geom fromto="0 0 0 0 0 0.045"/>
        <body name="middle" pos="0 0 0.045"><joint name="second"/><geom fromto="0 0 0 0 0 0.025"/>
          <body name="tip" pos="0 0 0.025"><joint name="third"/><geom fromto="0 0 0 0 0 0.02"/></body>
        </body>
      </body>
    </replicate>
  </body></worldbody>
  <tendon><fixed name="curl" range="0 2.5" stiffness="0.01" damping="0.002" springlength="0.1 0.3">
    <joint joint="second" coef="1"/><joint joint="third" coef="1"/>
  </fixed></tendon>
  <actuator>
    <position name="tilt" joint="tilt" kp="10" gear="2" dampratio="0.8" forcerange="-10 10"/>
    <intvelocity name="wave" joint="wave" kp="8" actrange="-0.5 0.5"/>
    <position name="knuckle" joint="knuckle" timeconst="0.02"/>
    <position name="curl" tendon="curl" kp="0.5" ctrlrange="0 3.14"/>
  </actuator>
</mujoco>"""

ODDITIES = """
<mujoco model="oddities">
  <compiler eulerseq="zXy" inertiagrouprange="0 3" boundmass="0.01" boundinertia="1e-5" balanceinertia="true"
    settotalmass="40"/>
  <option gravity="0.3 -1 -9" density="900" viscosity="0.2" wind="1 0.5 0"/>
  <default><geom euler="10 20 30" size="0.1 0.2 0.15" pos="0.1 0 0.05" contype="0" conaffinity="0"/>
    <velocity kv="3"/><default class="inner"><general gainprm="2" biasprm="1 -2"/></default>
  </default>
  <asset><model name="part" file="hand.xml"/></asset>
  <worldbody>
    <body name="mocap" mocap="true" pos="1 1 1" euler="5 6 7"><geom/></body>
    <body name="root" pos="0 0 2" axisangle="1 2 3 40">
      <joint name="root" type="free" damping="0.3"/>
      <geom type="box"/><geom type="ellipsoid" zaxis="1 2 -3"/><geom type="cylinder" group="4"/>
      <site name="jet" pos="0.1 0.2 0" euler="30 0 50"/>
      <frame pos="0.3 0 0" xyaxes="1 1 0 0 1 1"><frame euler="0 15 0" pos="0 0.1 0">
        <geom type="box" pos="0 0 0" fromto="0 0 0 0.1 0.2 0.3"/>
        <body name="ball" zaxis="0 0 -1">
          <joint name="lift" type="slide" axis="1 1 0" ref="0.2" springref="0.1" stiffness="30"/>
          <joint name="turn" pos="0 0.1 0" ref="20" springref="-10" stiffness="2"/>
          <joint name="lean" axis="1 0 0" pos="0 0 0.1" springdamper="0.2 0.7"/>
          <geom type="capsule" shellinertia="true" density="5"/><geom type="box" shellinertia="true" mass="2"/>
          <body name="shell" pos="0 0.4 0">
            <joint name="socket" type="ball" pos="0.1 0 0" stiffness="4" damping="0.2" armature="0.03"/>
            <geom type="cylinder" shellinertia="true" mass="1"/><geom shellinertia="true" density="3" pos="0 0.1 0"/>
            <geom type="ellipsoid" shellinertia="true" density="4" quat="1 2 0 1"/>
            <body name="empty" pos="0.1 0.2 0.3"/>
            <body name="flat"><inertial mass="1" pos="0 0 0" diaginertia="0.1 0.1 0.5"/></body>
          </body>
        </body>
      </frame></frame>
      <frame pos="0 0 1"><attach model="part" body="palm" prefix="own/"/></frame>
    </body>
  </worldbody>
  <actuator>
    <velocity joint="lift" gear="-2"/><damper joint="turn" kv="4" ctrlrange="0 1"/>
    <general joint="lean" class="inner" armature="0.01" damping="0.1" gear="3"/>
    <position joint="socket" gear="1 0.5 -1" kp="3"/><velocity site="jet" gear="1 2 3 0.1 0.2 0.3"/>
    <motor joint="root" gear="0 0 0 1 2 3"/><cylinder joint="lift" diameter="0.3" bias="1 -2 -3"/>
    <position joint="turn" class="inner" kv="0.3"/><velocity joint="turn" class="inner"/>
  </actuator>
</mujoco>"""

KINDS = {"arm": ARM, "dog": DOG, "gripper": GRIPPER, "drone": DRONE, "hand": HAND, "oddities": ODDITIES}
SCENE = """
<mujoco model="scene">
  <include file="{}"/>
  <asset>
    <texture type="skybox" builtin="gradient" width="512" height="3072"/>
    <texture type="2d" name="tiles" builtin="checker" mark="edge" rgb1="0.2 0.3 0.4" rgb2="0.1 0.2 0.3"
      markrgb="0.8 0.8 0.8" width="64" height="64"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="5 5" reflectance="0.2"/>
  </asset>
  <worldbody>
    <light pos="0 0 1.5"/>
    <geom name="floor" size="0 0 0.05" pos="0 0 0" quat="1 0 0 0" type="plane" material="tiles" contype="1"/>
  </worldbody>
</mujoco>"""

BLOCK = "".join(
    [f"v {x} {y} {z}\n" for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)]
    + ["vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"]
    + ["f {}/1 {}/2 {}/3 {}/4\n".format(*side) for side in ("3124", "5786", "1562", "7348", "1375", "2684")]
)


def png(rows):
    """From rows of (red, green, blue), the top one first."""
    header = struct.pack(">2I5B", len(rows[0]), len(rows), 8, 2, 0, 0, 0)
    raw = b"".join(b"\0" + bytes(part for pixel in row for part in pixel) for row in rows)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(raw), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


# Red and green above, blue and white below.
PAINT = png([[(255, 0, 0)] * 8 + [(0, 255, 0)] * 8] * 8 + [[(0, 0, 255)] * 8 + [(255, 255, 255)] * 8] * 8)


def write_kind(folder, kind):
    """Write the models, and return the path of a scene with a floor that includes one."""
    (folder / "assets").mkdir(exist_ok=True)
    (folder / "assets/block.obj").write_text(BLOCK)
    (folder / "assets/paint.png").write_bytes(PAINT)
    for name, text in KINDS.items():
        (folder / f"{name}.xml").write_text(text)
    (path := folder / f"{kind}_scene.xml").write_text(SCENE.format(f"{kind}.xml"))
    return path
