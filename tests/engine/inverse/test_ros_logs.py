"""Joint logs as ROS tools write them."""

import numpy as np
import pytest

import rbsim

NAN = np.nan
SECOND = 1_700_000_000
STAMPS = [SECOND * 10**9 + nanoseconds for nanoseconds in (999_999_999, 1_001_000_000, 1_002_000_003)]
TIMES = [0, 0.001000001, 0.002000004]
# Each message: names, positions, efforts. The model has no gripper.
MESSAGES = [
    (["elbow", "arm/shoulder", "gripper"], [0.1, 0.9, 7], [3, 40, 7]),
    (["gripper", "elbow", "arm/shoulder"], [7, 0.2, 0.8], [7, 4, 41]),
    (["arm/shoulder", "gripper", "elbow"], [0.7, 7, 0.3], [42, 7, 5]),
]


@pytest.fixture(scope="module")
def arm():
    spec, shapes = rbsim.Spec(), [rbsim.Sphere(0.1, position=(0.3, 0, 0))]
    spec.add_body("upper", joint=rbsim.Revolute(name="arm/shoulder"), shapes=shapes)
    spec.add_body("fore", "upper", joint=rbsim.Revolute(name="elbow"), shapes=shapes)
    return spec.compile()


def load(rows, model, folder):
    (folder / "log.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    return rbsim.load_joint_log(folder / "log.csv", model)


def numbered(pattern, count=3, arrays=("name", "position", "velocity", "effort")):
    return [pattern.format(array, index) for array in arrays for index in range(count)]


def rostopic(stamped=True):
    yield [
        "%time",
        "field.header.seq",
        "field.header.stamp",
        "field.header.frame_id",
        *numbered("field.{}{}"),
    ]
    for index, (stamp, (names, positions, efforts)) in enumerate(zip(STAMPS, MESSAGES, strict=True)):
        arrival = stamp + 777 * index**2 * stamped
        yield [arrival, index, stamp * stamped, "", *names, *positions, 9, 9, 9, *efforts]


def ros2():
    yield ["WARNING: topic does not appear to be published yet"]
    for stamp, (names, positions, efforts) in zip(STAMPS, MESSAGES, strict=True):
        yield [*divmod(stamp, 10**9), "base", *names, *positions, 9, 9, 9, *efforts]


def plotjuggler(stamp_titles):
    joints = sorted(MESSAGES[0][0])
    titles = [
        f"/ur/joint_states/{joint}/{it}" for joint in joints for it in ("position", "velocity", "effort")
    ]
    stamps = [f"/ur/joint_states/header/{title}" for title in stamp_titles]
    yield ["__time", "/odom/header/stamp", "/odom/pose/position/x", *stamps, *titles]
    for stamp, (names, positions, efforts) in zip(STAMPS, MESSAGES, strict=True):
        whole, rest = divmod(stamp, 10**9)
        cells = [[], [f"{whole}.{rest:09}"], [whole, rest]][len(stamps)]
        for joint in joints:
            cells += [positions[names.index(joint)], 9, efforts[names.index(joint)]]
        yield [f"{whole}.{rest:09}", 5, 5, *[""] * len(cells)]
        yield [f"{whole}.{rest:09}", "", "", *cells]


def lists_in_cells():
    yield [
        "Time",
        "header.stamp.secs",
        "header.stamp.nsecs",
        "name",
        "position",
        *numbered("{}_{}", 3, ["effort"]),
    ]
    for stamp, (names, positions, efforts) in zip(STAMPS, MESSAGES, strict=True):
        yield [SECOND, *divmod(stamp, 10**9), f'"{names}"', f'"{tuple(positions)}"', *efforts]


def row_for_each_joint(titles):
    yield [*titles, "joint", "position", "effort"]
    for stamp, message in zip(STAMPS, MESSAGES, strict=True):
        for reading in zip(*message, strict=True):
            yield [*(divmod(stamp, 10**9) if len(titles) == 2 else [stamp]), *reading]


LOGS = {
    "rostopic": rostopic(),
    "rostopic without stamps": rostopic(stamped=False),
    "ros2": ros2(),
    "plotjuggler": plotjuggler([]),
    "plotjuggler with stamps": plotjuggler(["stamp"]),
    "plotjuggler with split stamps": plotjuggler(["stamp/sec", "stamp/nanosec"]),
    "lists in cells": lists_in_cells(),
    "sec and nanosec": row_for_each_joint(["sec", "nanosec"]),
    "bare nanoseconds": row_for_each_joint(["timestamp"]),
}
LOGS = {name: list(rows) for name, rows in LOGS.items()}


@pytest.mark.parametrize("tool", LOGS)
def test_joints_go_by_their_names_and_times_keep_every_nanosecond(tool, arm, tmp_path):
    log = load(LOGS[tool], arm, tmp_path)
    assert log.time.tolist() == TIMES
    joints, efforts = ({name: values.tolist() for name, values in each.items()} for each in log[1:])
    assert joints == {"elbow": [0.1, 0.2, 0.3], "arm/shoulder": [0.9, 0.8, 0.7]}
    assert efforts == {"elbow": [3, 4, 5], "arm/shoulder": [40, 41, 42]}


def test_nodes_that_share_a_topic_may_send_other_joints_in_simulated_time(arm, tmp_path):
    rows = [
        ["%time", "field.header.stamp", *numbered("field.{}{}", 1)],
        [1, 5_000_000_000, "elbow", 0.1, 9, 3],
        [2, 5_000_000_000, "gripper", "arm/shoulder", 7, 0.9],
        [3, 5_020_000_000, "elbow", 0.2, 9, "nan"],
        [4, 5_020_000_000, "elbow", 0.2, 9, "nan"],
        [5, 5_010_000_000, "arm/shoulder", "gripper", 0.8, 7, 9, 9, 41, 7],
        [6, 5_030_000_000, "gripper", 7],
    ]
    log = load(rows, arm, tmp_path)
    np.testing.assert_equal(log.time, [0, 0.01, 0.02])
    np.testing.assert_equal(log.joints, {"elbow": [0.1, NAN, 0.2], "arm/shoulder": [0.9, 0.8, NAN]})
    np.testing.assert_equal(log.efforts, {"elbow": [3, NAN, NAN], "arm/shoulder": [NAN, 41, NAN]})


def test_speeds_are_never_taken_for_efforts(arm, tmp_path):
    log = load([[5, 0, "", "elbow", 0.1, 9], [6, 0, "", "elbow", 0.2, 9]], arm, tmp_path)
    assert (log.joints["elbow"].tolist(), log.efforts) == ([0.1, 0.2], {})


def test_a_commented_header_and_a_column_of_people_are_not_from_ros(arm, tmp_path):
    log = load(
        [["%time", "name", "q1", "q2"], [SECOND, "Ann", 1, 2], [SECOND + 0.5, "Bo", 3, 4]], arm, tmp_path
    )
    assert (log.time.tolist(), log.joints["elbow"].tolist()) == ([SECOND, SECOND + 0.5], [2, 4])


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (
            [["%time", *numbered("field.{}{}", 1)], [1, "knee", 0, 0, 0]],
            "joints knee, but the model has arm/sh",
        ),
        ([*LOGS["rostopic"], LOGS["rostopic"][-1][:-1]], "line 5 has 3 names, but 8 numbers"),
        *(
            ([["%time", *numbered("field.{}{}", 1)], [1, "elbow", cell, 0, 3]], "line 2 has '.*' under")
            for cell in ("inf", "#REF!", "(0.8)")
        ),
        ([*LOGS["ros2"], LOGS["ros2"][1]], "does not rise at line 5"),
        ([["__time", *numbered("/joint_states/{}[{}]", 2, ["position"])], [0, 1, 2]], "in any order"),
        ([["timestamp", "elbow"], [SECOND * 1000, 0]], r"cannot be seconds.*\[ms\]"),
        (
            [["%time", *numbered("field.{}{}", 2)[:4]], [1, "elbow", "elbow", 0, 0]],
            "two positions of 'elbow'",
        ),
    ],
)
def test_what_is_unclear_is_refused(rows, words, arm, tmp_path):
    with pytest.raises(rbsim.ModelError, match=words):
        load(rows, arm, tmp_path)
