"""The `rbsim` command."""

from __future__ import annotations

import argparse
import importlib.util
import sys
import time
import warnings
from collections.abc import Sequence
from pathlib import Path

from . import compiler, presets
from ._version import __version__
from .errors import ModelError, SimulationError
from .model.settings import INTEGRATORS
from .simulate import simulate
from .spec.spec import Spec
from .trajectory import Trajectory


class _ProgressBar:
    """Shows on standard error, once the work has taken a second."""

    WIDTH = 30

    def __init__(self, label: str) -> None:
        self._label, self._due, self._shown = label, time.monotonic() + 1, -1

    def __call__(self, share: float) -> None:
        # A log gets a line per tenth, and a terminal one line that is redrawn.
        live = sys.stderr.isatty()
        mark = int(share * (100 if live else 10))
        if time.monotonic() >= self._due and mark > self._shown:
            self._shown = mark
            bar = ("#" * int(share * self.WIDTH)).ljust(self.WIDTH)
            end = "\r" if live and share < 1 else "\n"
            print(f"{self._label} [{bar}] {share:4.0%}", end=end, file=sys.stderr, flush=True)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rbsim", description="Accurate rigid multibody dynamics.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("simulate", help="run a preset", allow_abbrev=False)
    run.set_defaults(action=_simulate)
    run.add_argument("preset", metavar="PRESET", help=f"one of {', '.join(presets.ALL)}")
    run.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a preset parameter, in SI units"
    )
    run.add_argument("--duration", type=float, metavar="SECONDS", help="default: the preset's own")
    run.add_argument("--fps", type=float, default=240.0, help="samples per second (default: 240)")
    run.add_argument("--integrator", choices=INTEGRATORS, default="auto")
    run.add_argument(
        "--step", type=float, metavar="SECONDS", help="the fixed step, or the largest adaptive one"
    )
    run.add_argument("--tolerance", type=float, help="the error allowed in an adaptive step (default: 1e-12)")
    run.add_argument(
        "--conserve", action="store_true", help="keep the momentum of floating bodies to round-off"
    )
    run.add_argument("--csv", type=Path, metavar="FILE", help="write every sample as a table")
    run.add_argument("--contacts", type=Path, metavar="FILE", help="write every impact as a table")
    run.add_argument("--npz", type=Path, metavar="FILE", help="write the run for rbsim.load_trajectory")
    run.add_argument("--plot", type=Path, metavar="FILE", help="draw the run as .png, .svg or .pdf")

    commands.add_parser("presets", help="list the presets and their parameters").set_defaults(
        action=_list_presets
    )
    commands.add_parser("compile", help="compile the engine now, not on first use").set_defaults(
        action=_compile
    )
    return parser


def _build_preset(name: str, assignments: Sequence[str]) -> Spec:
    preset = presets.ALL.get(name.lower().replace("-", "_"))
    if preset is None:
        raise ModelError(f"There is no preset {name!r}. Choose from {', '.join(presets.ALL)}.")
    parameters, given = presets.parameters(preset), {}
    for assignment in assignments:
        key, _, text = assignment.partition("=")
        if key not in parameters:
            raise ModelError(f"{name} has no parameter {key!r}. Choose from {', '.join(parameters)}.")
        is_whole = isinstance(parameters[key].default, int)
        try:
            given[key] = int(text) if is_whole else float(text)
        except ValueError:
            raise ModelError(f"{key} must be a {'whole ' * is_whole}number, not {text!r}.") from None
    return preset(**given)


def _check_outputs(options: argparse.Namespace) -> None:
    """Before the run, so that a slip in a path does not cost its result."""
    for path in filter(None, (options.csv, options.contacts, options.npz, options.plot)):
        if not path.parent.is_dir():
            raise SimulationError(f"The folder {str(path.parent)!r} does not exist. Create it first.")
    if options.plot and options.plot.suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise SimulationError(f"Cannot draw {str(options.plot)!r}. End its name in .png, .svg or .pdf.")
    if options.plot and importlib.util.find_spec("matplotlib") is None:
        raise SimulationError("--plot needs matplotlib. Install it with: pip install matplotlib")


def _simulate(options: argparse.Namespace) -> None:
    spec = _build_preset(options.preset, options.set)
    _check_outputs(options)
    model = spec.compile()
    if not compiler.is_ready(model):
        compiler.precompile(model, _ProgressBar("Compiling, this once"))
    settings = {
        name: getattr(options, name) for name in ("fps", "integrator", "step", "tolerance", "conserve")
    }
    run = simulate(model, options.duration, progress=_ProgressBar("Simulating"), **settings)
    if options.csv:
        run.save_csv(options.csv)
    if options.contacts:
        run.save_contacts_csv(options.contacts)
    if options.npz:
        run.save_npz(options.npz)
    if options.plot:
        from .plots import plot

        plot(run, spec.name).savefig(options.plot)
    _print_summary(spec, run)


def _print_summary(spec: Spec, run: Trajectory) -> None:
    print(f"{spec.name}: {run.time[-1]:g} s in {len(run.time)} samples")
    for name in ("energy", "momentum", "angular_momentum"):
        drift, removed = getattr(run.drift, name), getattr(run.removed_drift, name)
        figure = "not conserved in this scene" if drift is None else f"{drift:.1e}"
        print(
            f"  {name.replace('_', ' ')} drift: {figure}{'' if removed is None else f', after removing {removed:.1e}'}"
        )


def _list_presets(_: argparse.Namespace) -> None:
    for name, preset in presets.ALL.items():
        print(f"{name}: {(preset.__doc__ or '').splitlines()[0]}")
        for key, parameter in presets.parameters(preset).items():
            print(f"    {f'{key}={parameter.default:g} {parameter.unit}':<28}{parameter.description}")


def _compile(_: argparse.Namespace) -> None:
    with warnings.catch_warnings():
        # Filling the cache is this command's whole job, so failing to is an error.
        warnings.filterwarnings("error", "rbsim cannot keep")
        compiler.precompile(progress=_ProgressBar("Compiling"))
    print(f"Compiled code is in {compiler.cache_folder()}")


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(
                f"rbsim: warning: {message}", file=sys.stderr
            )
            options.action(options)
    except (ModelError, SimulationError, OSError, RuntimeWarning) as error:
        print(f"rbsim: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
