"""Joint logs as people save them."""

import numpy as np
import pytest

import rbsim


@pytest.fixture(scope="module")
def arm():
    spec, shapes = rbsim.Spec(), [rbsim.Sphere(0.1, position=(0.3, 0, 0))]
    spec.add_body("upper arm", joint=rbsim.Revolute((0, 1, 0), name="shoulder_joint"), shapes=shapes)
    spec.add_body("hand", "upper arm", joint=rbsim.Prismatic((1, 0, 0), name="reach"), shapes=shapes)
    spec.add_motor("upper arm", target=2)
    return spec.compile()


def load(text, model, folder, encoding="utf-8"):
    (folder / "log.csv").write_bytes(text.encode(encoding))
    return rbsim.load_joint_log(folder / "log.csv", model)


PLAIN = "time,q1,q2,tau1\n0,0,0.25,1.5\n0.5,3.14159265,,-2\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN, "utf-8-sig"),
        (PLAIN.replace(",", "\t").replace("\n", "\r\n"), "utf-16"),
        ("sep=;\n" + PLAIN.replace(",", ";").replace(".", ",") + ";;;\n", "utf-8"),
        ("Run 4, by Ann\n\n# t  q0 q1 tau0\n0  0 0.25 1.5\n# paused\n  0.5 3.14159265 nan -2\n", "utf-8"),
        ("Time (ms);Shoulder [°];Reach [mm];Shoulder [N·m]\n0;0;250;1,5\n500;180;;-2\n", "cp1252"),
        (
            "t_ms,shoulder_pos_deg,shoulder_vel,handPosition,upper_arm.torque\n0,0,9,.25,1.5\n500,180,9,NA,-2",
            "utf-8",
        ),
        (
            "timestamp,target_q_0,actual_q_0,actual_q_1,effort[0]\n0,7,0,0.25,1.5\n0.5,7,3.14159265,,-2",
            "utf-8",
        ),
        ("t,Joint 1 angle,Joint 2 position,Joint 1 torque\ns,deg,cm,Nm\n0,0,25,1.5\n0.5,180,,-2", "utf-8"),
    ],
)
def test_every_spelling_gives_the_same_log(text, encoding, arm, tmp_path):
    log = load(text, arm, tmp_path, encoding)
    assert (list(log.joints), list(log.efforts)) == (["shoulder_joint", "reach"], ["shoulder_joint"])
    found = [log.time, *log.joints.values(), *log.efforts.values()]
    np.testing.assert_allclose(found, [(0, 0.5), (0, np.pi), (0.25, np.nan), (1.5, -2)])


def test_a_saved_run_is_a_log(arm, tmp_path):
    run = rbsim.simulate(arm, 0.1)
    run.save_csv(tmp_path / "run.csv")
    log = rbsim.load_joint_log(tmp_path / "run.csv", arm)
    found = np.c_[log.time, *log.joints.values(), log.efforts["shoulder_joint"]]
    np.testing.assert_array_equal(found, np.c_[run.time, run.q, run.efforts])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no line names a column of times"),
        ("0,1,2\n1,2,3", "no line names"),
        ("time,q1,q2", "no samples"),
        (PLAIN.replace("-2", "oops"), "line 3 has 'oops' under 'tau1'"),
        (PLAIN.replace("0.25", "0,25"), "line 2 has 5 cells"),
        (PLAIN + "#DIV/0!,1,2,3", "line 4 has '#DIV/0!'"),
        (PLAIN + "1,2", "line 4 has 2 cells"),
        (PLAIN.replace("0.5,", "0,"), "does not rise at line 3"),
        (PLAIN.replace("q2", "q3"), "numbered up to 3"),
        (PLAIN.replace("q2", "q2 [deg]"), "holds a length"),
        (PLAIN.replace("tau1", "reach"), "'q2' and 'reach' hold the same"),
        ("time;reach\n0;0.5\n1,000;0.5", "both commas and points"),
    ],
)
def test_refusals_name_the_file_and_the_place(text, words, arm, tmp_path):
    with pytest.raises(rbsim.ModelError, match=f"log.csv.*{words}"):
        load(text, arm, tmp_path)


AWKWARD_NAMES = [
    ["a,b", 'say "hi"', "semi;colon", "tab\ttime\tq1\t", "bar|"],
    ["line\nbreak", "carriage\rreturn", "both\r\nof them", "form\x0cfeed", "next\u2028line", " padded "],
    ["=1+1", "+x", "-x", "@x", "'x", "#x", "%time", "//x"],
    ["time", "t", "energy", "work", "kinetic_energy", "name", "position", "q:time", "field.name0"],
    ["elbow", "Elbow", "ELBOW", "elbow_", "elbow.x", "elbow [deg]", "elbow x", "elbow_joint"],
    ["2", "1", "0", "q1", "joint", "_", "/topic/header/stamp"],
    ["колесо", "肘", "مفصل", "é", "e\u0301", "🦾"],
]


@pytest.mark.parametrize("names", AWKWARD_NAMES)
def test_a_saved_run_reads_back_whatever_its_names(names, tmp_path):
    spec, shapes = rbsim.Spec(), [rbsim.Sphere(0.1)]
    # Each joint has the name of another body.
    for index, (body, joint) in enumerate(zip(names, [*names[1:], names[0]], strict=True)):
        spec.add_body(body, joint=rbsim.Revolute(name=joint), shapes=shapes, collides=False)
        spec.add_motor(body, target=index + 1)
    spec.add_body("loose", shapes=shapes, collides=False)
    run = rbsim.simulate(model := spec.compile(), 0.05)
    run.save_csv(tmp_path / "run.csv")
    log, joints = rbsim.load_joint_log(tmp_path / "run.csv", model), model.dof_names[: len(names)]
    np.testing.assert_equal(log.time, run.time)
    np.testing.assert_equal(log.joints, dict(zip(joints, run.q.T, strict=False)))
    np.testing.assert_equal(log.efforts, dict(zip(joints, run.efforts.T, strict=True)))


def test_notes_may_have_several_lines_or_a_stray_quote(arm, tmp_path):
    log = load('time,reach,note\n0,1,"two\nlines"\n1,2,"stray\n2,3,\n', arm, tmp_path)
    assert log.joints["reach"].tolist() == [1, 2, 3]
