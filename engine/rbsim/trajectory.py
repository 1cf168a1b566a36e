"""The result of a run."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from . import run_files
from .errors import SimulationError
from .kernels.dynamics import bodies
from .kernels.stepping import ledger
from .spec import checks
from .spec.checks import Array, Vector
from .spec.spec import known


@dataclass(frozen=True)
class Drift:
    """The largest relative error in what the scene should conserve; None where nothing in it does.

    Attributes:
        energy: after allowing for the work that forces have done.
        momentum: of bodies that float, after allowing for gravity.
        angular_momentum: of bodies that float, about their centre of mass; of bodies on one ball joint, about
            the vertical through it.
    """

    energy: float | None
    momentum: float | None
    angular_momentum: float | None


class Trajectory:
    """Samples of a run, as read-only arrays with time along the first axis. Vectors are in world axes.

    Made by `simulate` and by `load_trajectory`.

    Attributes:
        time: (samples,), in seconds.
        q, v: the coordinates and their rates. Hinge angles are not wrapped.
        body_names, q_names, dof_names: as in the Model.
        drift: how well energy and momentum were kept.
    """

    time: Array
    q: Array
    v: Array
    body_names: tuple[str, ...]
    q_names: tuple[str, ...]
    dof_names: tuple[str, ...]
    drift: Drift
    _arrays: dict[str, Array]
    _rows: dict[str, int]

    @classmethod
    def _of(
        cls,
        body_names: Sequence[str],
        q_names: Sequence[str],
        dof_names: Sequence[str],
        drift: Drift,
        arrays: Mapping[str, Array],
    ) -> Trajectory:
        self = cls()
        self._arrays = {name: numbers.view() for name, numbers in arrays.items()}
        for numbers in self._arrays.values():
            numbers.flags.writeable = False
        self.time, self.q, self.v = (self._arrays[name] for name in ("time", "q", "v"))
        self.body_names, self.q_names, self.dof_names = tuple(body_names), tuple(q_names), tuple(dof_names)
        self.drift = drift
        self._rows = {name: row for row, name in enumerate(body_names)}
        return self

    def __repr__(self) -> str:
        return f"<Trajectory: {len(self.time)} samples of {len(self.body_names)} bodies>"

    def _body(self, body: str, first: int, count: int = 3) -> Array:
        return self._arrays["bodies"][
            :, self._rows[known(body, self._rows, "Trajectory")], first : first + count
        ]

    def _arm(self, body: str, point: Vector) -> Array:
        local, quaternions = np.array(checks.vector("point", point)), self.orientation(body)
        twice = 2 * np.cross(quaternions[:, 1:], local)
        arm: Array = local + quaternions[:, :1] * twice + np.cross(quaternions[:, 1:], twice)
        return arm

    def position(self, body: str, point: Vector | None = None) -> Array:
        """(samples, 3) in m: of the body's origin, or of a `point` given in its frame."""
        origin = self._body(body, bodies.POSITION)
        return origin if point is None else origin + self._arm(body, point)

    def orientation(self, body: str) -> Array:
        """(samples, 4): quaternions w, x, y, z from body to world, each on the same side as the one before."""
        return self._body(body, bodies.ORIENTATION, 4)

    def velocity(self, body: str, point: Vector | None = None) -> Array:
        """(samples, 3) in m/s: of the body's origin, or of a `point` given in its frame."""
        origin = self._body(body, bodies.VELOCITY)
        return (
            origin
            if point is None
            else origin + np.cross(self.angular_velocity(body), self._arm(body, point))
        )

    def angular_velocity(self, body: str) -> Array:
        """(samples, 3) in rad/s."""
        return self._body(body, bodies.ANGULAR_VELOCITY)

    @property
    def kinetic_energy(self) -> Array:
        """(samples,) in J."""
        return self._arrays["totals"][:, ledger.KINETIC]

    @property
    def potential_energy(self) -> Array:
        """(samples,) in J, of the bodies that can move. Gravity's is zero at the world's origin."""
        return self._arrays["totals"][:, ledger.POTENTIAL]

    @property
    def energy(self) -> Array:
        """(samples,) in J: kinetic plus potential."""
        return self.kinetic_energy + self.potential_energy

    @property
    def work(self) -> Array:
        """(samples,) in J: what forces without a potential have put in since the start."""
        return self._arrays["totals"][:, ledger.WORK]

    @property
    def momentum(self) -> Array:
        """(samples, 3) in kg m/s."""
        return self._arrays["totals"][:, ledger.MOMENTUM : ledger.MOMENTUM + 3]

    @property
    def angular_momentum(self) -> Array:
        """(samples, 3) in kg m^2/s, about the world's origin."""
        return self._arrays["totals"][:, ledger.ANGULAR_MOMENTUM : ledger.ANGULAR_MOMENTUM + 3]

    def columns(self) -> dict[str, Array]:
        """Every quantity as a named (samples,) column, as in the CSV file. `pandas.DataFrame` takes it."""
        columns = {"time": self.time, "energy": self.energy}

        def add(prefix: str, labels: Sequence[str], rows: Array) -> None:
            columns.update({f"{prefix}{label}": column for label, column in zip(labels, rows.T, strict=True)})

        add("", ("kinetic_energy", "potential_energy", "work"), self._arrays["totals"][:, : ledger.MOMENTUM])
        add("momentum.", "xyz", self.momentum)
        add("angular_momentum.", "xyz", self.angular_momentum)
        # Users' names never start a header, so a spreadsheet cannot take one for a formula.
        add("q:", self.q_names, self.q)
        add("v:", self.dof_names, self.v)
        for body in self.body_names:
            add(f"position:{body}.", "xyz", self.position(body))
            add(f"orientation:{body}.", "wxyz", self.orientation(body))
            add(f"velocity:{body}.", "xyz", self.velocity(body))
            add(f"angular_velocity:{body}.", "xyz", self.angular_velocity(body))
        return columns

    def save_csv(self, path: str | os.PathLike[str]) -> None:
        """Write `columns` with a header, in UTF-8 and with every digit."""
        run_files.write_csv(path, self.columns())

    def save_npz(self, path: str | os.PathLike[str]) -> None:
        """Write the whole run, for `load_trajectory` or `numpy.load`."""
        names = {"body_names": self.body_names, "q_names": self.q_names, "dof_names": self.dof_names}
        run_files.write_npz(path, {**names, "drift": asdict(self.drift)}, self._arrays)


def load_trajectory(path: str | os.PathLike[str]) -> Trajectory:
    """Read a file that `Trajectory.save_npz` wrote."""
    header, arrays = run_files.read_npz(path)
    try:
        names = [header[key] for key in ("body_names", "q_names", "dof_names")]
        shapes = {
            "time": (),
            "bodies": (len(names[0]), bodies.BODY_COLUMNS),
            "q": (len(names[1]),),
            "v": (len(names[2]),),
            "totals": (ledger.TOTAL_COLUMNS,),
        }
        if all(arrays[name].shape == (len(arrays["time"]), *shape) for name, shape in shapes.items()):
            return Trajectory._of(names[0], names[1], names[2], Drift(**header["drift"]), arrays)
    except (KeyError, TypeError):
        pass
    raise SimulationError(
        f"{os.fspath(path)!r} is damaged: its arrays and names do not match. Save the run again."
    )
