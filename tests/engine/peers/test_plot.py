from matplotlib.image import imread

import rbsim
from rbsim.cli import main
from rbsim.plots import plot


def test_the_command_draws_a_run(tmp_path):
    assert main(["simulate", "gyroscope", "--duration", "1", "--plot", str(tmp_path / "run.png")]) == 0
    assert imread(tmp_path / "run.png")[..., :3].std() > 0.05


def test_names_are_drawn_as_text(tmp_path):
    spec = rbsim.Spec()
    spec.add_body(r"$\nothing$", shapes=[rbsim.Sphere(1)])
    figure = plot(rbsim.simulate(spec.compile(), 1), r"$\nor this$")
    figure.savefig(tmp_path / "run.svg")
    assert figure.axes[0].get_legend().get_texts()[0].get_text() == r"$\nothing$.x"
