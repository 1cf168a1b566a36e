"""A Spec, the Model that it compiles to, and the dynamics of single states."""

from __future__ import annotations

import copy
import math
import threading
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ModelError, ModelWarning
from ..geometry.outlines import silhouette_areas
from ..kernels.compiler.garbage import no_garbage_collection
from ..kernels.dynamics import bodies, crba, derivatives, queries, rnea
from ..kernels.language import PACK, Routine
from ..spec import checks
from ..spec.animations import Animation
from ..spec.checks import ORIGIN, Array, Vector
from ..spec.forces import AIR_DENSITY, Drag
from ..spec.goals import Goal
from ..spec.scene import known
from .breaking.holds import Key, find_holds
from .breaking.remains import Holding, remains
from .contact.pack_sleepers import restless
from .contact.plan import ContactPlan
from .editing.edits import Edits
from .islands import find_islands
from .mass import MassProperties
from .pack_run import dry_run
from .reaching.search import reach
from .threads import parallel_map, thread_count
from .tree import Tree
from .workspace import Workspace

# A batch with this many states goes in packs, and one with this many freedoms in all is worth a thread.
_LEAST_PACKED, _PIECE = 64, 20_000


class _Workspaces(threading.local):
    """A model's workspaces. Each thread makes its own, when it first needs them."""

    plain: Workspace
    packs: Workspace
    extra_weight: Workspace
    forward: Callable[[Any, Any, Any], Array | None]
    inverse: Callable[[Any, Any, Any], Array | None]

    def __init__(self, tree: Tree, gravity: Vector, is_scaled: bool) -> None:
        self._makers: dict[str, Callable[[], Any]] = {
            "plain": lambda: Workspace(tree, gravity),
            "packs": lambda: Workspace(tree, gravity, PACK),
            "forward": lambda: self.plain.quick(queries.forward_dynamics),
            "inverse": lambda: self.plain.quick(rnea.inverse_dynamics),
            "extra_weight": lambda: Workspace.of_extra_weight(tree, gravity),
        }
        if is_scaled:
            # The quick calls know nothing of gravity scales, so they decline.
            self.forward = self.inverse = lambda *_: None

    def __getattr__(self, name: str) -> Any:
        if name not in self._makers:
            raise AttributeError(name)
        return vars(self).setdefault(name, self._makers[name]())


class Spec(Edits):
    """Bodies, joints and what acts on them as plain checked data, in SI units with Z up.

    Attributes:
        gravity: in m/s^2, in world axes.
        wind: what `set_wind` set.
        name: a title for the scene.
        duration: how long the scene is worth watching, in seconds; `simulate` uses it when given none.
    """

    def add_hull(self, body: str, *, drag_coefficient: float = 0.5, air_density: float = AIR_DENSITY) -> None:
        """Give a body the drag of its own shapes, by the area that they show along each of its axes."""
        drag = Drag(body=known(body, self.bodies, "Hull"))
        if not (areas := silhouette_areas(self.bodies[body].shapes)).any():
            raise drag.error("a hull needs a shape. Give it one, or use add_drag.")
        pressure = checks.positive("drag_coefficient", drag_coefficient) * checks.positive(
            "air_density", air_density
        )
        self.add_drag(body, quadratic=pressure * areas / 2)

    def compile(self) -> Model:
        """Check the whole description and freeze it. Later edits of the Spec leave the Model as it is."""
        return Model(self)

    def __repr__(self) -> str:
        return f"<Spec {self.name!r}: {len(self.bodies)} bodies>"


class Model:
    """A Spec, checked and frozen by `Spec.compile`. Threads may share one, and it can be pickled.

    Its functions are the bare `M(q) a + c(q, v) = tau`, with gravity and rotor inertia but no other force
    or constraint. Each takes one state,
    or a batch of them along a leading axis.

    Attributes:
        nq, nv: the lengths of q and of v.
        body_names: in the order added.
        q_names, dof_names: a name for each entry of q, and of v.
        control_names: a name for each control, in the order that the actuators were added.
        rotor_names, thruster_names: in the order added.
        start_q, start_v: the state that the Spec describes.
        description, tree, islands, contact_plan, holds: what the engine's other modules read. Nothing may change them.
    """

    def __init__(self, spec: Spec) -> None:
        self._build(spec)
        whole = self.after(())
        with_parts = [island for island in whole.islands if island.parts]
        _, found = dry_run(whole.description, whole.tree, with_parts)
        for warning in (*found, *restless(whole.islands, whole.start_v)):
            warnings.warn(warning, stacklevel=3)

    @classmethod
    def variant(cls, spec: Spec, holding: Holding | None = None) -> Model:
        """The model of a Spec that differs only in its numbers from one that has been checked. It does not warn.

        With `holding`, it is one that `after` has made ready to run.
        """
        model = cls.__new__(cls)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ModelWarning)
            model._build(spec, holding)
        return model

    def _build(self, spec: Spec, holding: Holding | None = None) -> None:
        self.description = copy.copy(spec)
        self.description.gravity = checks.vector("gravity", spec.gravity)
        with no_garbage_collection():
            self.tree = tree = Tree(self.description)
            self.holds = [] if holding else find_holds(self.description, tree)
            bonds, guarded = holding or Holding()
            self.islands = find_islands(self.description, tree, bonds, guarded)
            self.contact_plan = ContactPlan(self.description, tree, self.islands, bonds)
        self._whole: Model | None = None
        self._is_scaled = any(node.extra_mass for node in tree.nodes.values() if node.carrier)
        self._local = _Workspaces(tree, self.description.gravity, self._is_scaled)
        self.control_names, self.rotor_names = tree.control_names, tuple(tree.rotor_columns)
        self.thruster_names = tuple(tree.thruster_columns)
        self.nq, self.nv = tree.nq, tree.nv
        self.body_names = tuple(tree.nodes)
        self.q_names, self.dof_names = tree.q_names, tree.dof_names
        self.start_q, self.start_v = tree.start_q, tree.start_v

    @property
    def has_legs(self) -> bool:
        """Whether it is run as one model after another."""
        return bool(self.holds) or any(animation.physics for animation in self.description.animations)

    def after(self, broken: Collection[Key], animations: Mapping[str, Animation] | None = None) -> Model:
        """The model that is run once these of its `holds` have broken. Its bodies are in the same order.

        `animations` take the place of those bodies' own.
        """
        if not (self.holds or animations):
            return self
        if not (broken or animations) and self._whole:
            return self._whole
        with warnings.catch_warnings(), no_garbage_collection():
            warnings.simplefilter("ignore", ModelWarning)
            spec, holding = self.description, None
            if self.holds:
                spec, holding = remains(spec, self.tree, self.holds, broken)
            left = Model.variant(_following(spec, animations) if animations else spec, holding)
        self._whole = self._whole if broken or animations else left
        return left

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.description,)

    def __repr__(self) -> str:
        return f"<Model {self.description.name!r}: {len(self.body_names)} bodies, nq={self.nq}, nv={self.nv}>"

    @property
    def spec(self) -> Spec:
        """A copy of what was compiled."""
        return copy.copy(self.description)

    def q_slice(self, body: str) -> slice:
        """Where a body's joint stands in q."""
        return self.tree.node(body).q

    def v_slice(self, body: str) -> slice:
        """Where a body's joint stands in v."""
        return self.tree.node(body).v

    def mass_properties(self, body: str) -> MassProperties:
        own = self.tree.node(body).dry
        return MassProperties(own.mass, own.center_of_mass.copy(), own.inertia.copy(), own.volume)

    def forward_dynamics(self, q: ArrayLike, v: ArrayLike, tau: ArrayLike, method: str = "aba") -> Array:
        """The acceleration `a`, by the articulated-body algorithm or, with "crba", through the mass matrix."""
        if method == "aba":
            if (answer := self._local.forward(q, v, tau)) is not None:
                return answer
            return self._ask(
                queries.forward_dynamics, (self.nv,), q=q, v=v, tau=self._less_extra_weight(q, tau)
            )
        checks.choice("method", method, ("aba", "crba"))
        # Only for its clear refusal of a singular mass matrix, which a solver would answer with noise.
        shape = self.forward_dynamics(q, v, tau).shape
        free = np.asarray(tau) - self.inverse_dynamics(q, v, np.zeros(shape))
        return np.linalg.solve(self.mass_matrix(q), free[..., None])[..., 0]

    def inverse_dynamics(self, q: ArrayLike, v: ArrayLike, a: ArrayLike) -> Array:
        """The efforts `tau`, by the recursive Newton-Euler algorithm."""
        if (answer := self._local.inverse(q, v, a)) is not None:
            return answer
        tau = self._ask(rnea.inverse_dynamics, (self.nv,), q=q, v=v, a=a)
        return tau + self._extra_weight(rnea.inverse_dynamics, q) if self._is_scaled else tau

    def mass_matrix(self, q: ArrayLike) -> Array:
        """M, by the composite-rigid-body algorithm."""
        return self._ask(crba.mass_matrix, (self.nv, self.nv), q=q)

    def forward_dynamics_derivatives(
        self, q: ArrayLike, v: ArrayLike, tau: ArrayLike
    ) -> tuple[Array, Array, Array]:
        """(da_dq, da_dv, da_dtau), each (nv, nv): `da_dq[i, j]` is the slope of `a[i]` along freedom j.

        Slopes in q are in the tangent space, so a quaternion counts as three turns about the body's own axes.
        """
        nv, width = self.nv, self._local.plain.slope_width
        rows = self._ask(
            derivatives.forward_dynamics_slopes, (nv, width), q=q, v=v, tau=self._less_extra_weight(q, tau)
        )
        if self._is_scaled:
            slopes = self._extra_weight(derivatives.inverse_dynamics_slopes, q, 2 * nv)
            rows[..., :nv] -= rows[..., 2 * nv : 3 * nv] @ slopes[..., :nv]
        return rows[..., :nv], rows[..., nv : 2 * nv], rows[..., 2 * nv : 3 * nv]

    def inverse_dynamics_derivatives(
        self, q: ArrayLike, v: ArrayLike, a: ArrayLike
    ) -> tuple[Array, Array, Array]:
        """(dtau_dq, dtau_dv, dtau_da), as above. The last is the mass matrix."""
        rows = self._ask(derivatives.inverse_dynamics_slopes, (self.nv, 2 * self.nv), q=q, v=v, a=a)
        by_q = rows[..., : self.nv]
        if self._is_scaled:
            by_q += self._extra_weight(derivatives.inverse_dynamics_slopes, q, 2 * self.nv)[..., : self.nv]
        return by_q, rows[..., self.nv :], np.broadcast_to(self.mass_matrix(q), by_q.shape).copy()

    def mass_matrix_derivatives(self, q: ArrayLike) -> Array:
        """(nv, nv, nv): entry [i, j, k] is the slope of `M[i, j]` along freedom k."""
        states, nv = _states("q", q, self.nq), self.nv
        if states.ndim > 1:
            return np.reshape(
                [self.mass_matrix_derivatives(state) for state in states], (len(states), nv, nv, nv)
            )
        # Column j of M is what a unit acceleration of freedom j adds to the efforts at rest.
        rows = self._ask(
            derivatives.inverse_dynamics_slopes, (nv, 2 * nv), q=states, v=np.zeros(nv), a=np.eye(nv + 1, nv)
        )
        return rows[:-1, :, :nv] - rows[-1, :, :nv]

    def forward_kinematics(self, q: ArrayLike) -> tuple[Array, Array]:
        """The world positions (bodies, 3) and quaternions (bodies, 4) of all bodies. Signs of quaternions vary."""
        rows = self._ask(bodies.forward_kinematics, (len(self.body_names), bodies.BODY_COLUMNS), q=q)
        return rows[..., bodies.POSITION : bodies.ORIENTATION], rows[
            ..., bodies.ORIENTATION : bodies.VELOCITY
        ]

    def jacobian(self, q: ArrayLike, body: str, point: Vector = ORIGIN) -> Array:
        """The (6, nv) map from v to a body's angular velocity and the velocity of its `point`, in world axes."""
        self._local.plain.aim(self.tree.node(body), checks.vector("point", point))
        return np.swapaxes(self._ask(bodies.jacobian, (self.nv, 6), q=q), -1, -2)

    def inverse_kinematics(
        self,
        goals: Goal | Sequence[Goal],
        q: ArrayLike | None = None,
        *,
        hold: Sequence[str] = (),
        tolerance: float = 1e-6,
        restarts: int = 40,
    ) -> Array:
        """A q near the given one that meets the goals, within limits and with couplings and loops kept.

        Goals with a weight are met as well as the others allow. If one without is out of reach, it warns and returns
        the nearest pose. It does not look at collisions.

        Args:
            q: where the search starts; `start_q` by default.
            hold: bodies whose joints stay as they are in q, such as a floating base.
            tolerance: the largest miss, in m or rad, that counts as reaching a goal.
            restarts: how many other starts it may try, each further off. With 2 or fewer, a pose does not jump.
        """
        start = self.start_q if q is None else np.array(checks.vector("q", q, self.nq))
        found, warning = reach(self, goals, self.tree.checked_q(start), hold, tolerance, restarts)
        if warning:
            warnings.warn(warning, stacklevel=2)
        return found

    def _extra_weight(self, routine: Routine, q: ArrayLike, *columns: int) -> Array:
        """The efforts that hold what the bodies' gravity scales add, or their slopes."""
        states, rest = _states("q", q, self.nq), np.zeros(self.nv)
        answer = np.zeros((*states.shape[:-1], self.nv, *columns))
        query = self._local.extra_weight.run(routine, states.shape[:-1], [states, rest, rest], answer)
        if query.status != queries.ANSWERED:
            raise self._refusal(query, {"q": states}, states.ndim > 1)
        return answer

    def _less_extra_weight(self, q: ArrayLike, tau: ArrayLike) -> ArrayLike:
        if not self._is_scaled:
            return tau
        given = self._inputs(q=q, tau=tau)[0][1]
        return given - self._extra_weight(rnea.inverse_dynamics, q)

    def _inputs(self, **given: ArrayLike) -> tuple[list[Array], tuple[int, ...]]:
        """Check states or batches of them, and find the shape of their batch."""
        inputs = [_states(name, rows, self.nq if name == "q" else self.nv) for name, rows in given.items()]
        batches = {rows.shape[:-1] for rows in inputs} - {()}
        if len(batches) > 1:
            sizes = " and ".join(str(size) for (size,) in sorted(batches))
            raise ModelError(f"{', '.join(given)} must be batches of one length, not of {sizes}.")
        return inputs, batches.pop() if batches else ()

    def _ask(self, routine: Routine, shape: tuple[int, ...], **given: ArrayLike) -> Array:
        inputs, batch = self._inputs(**given)
        answer = np.zeros(batch + shape)
        if batch and len(inputs) == 3 and len(shape) == 1 and self._ask_in_packs(routine, inputs, answer):
            return answer
        query = self._local.plain.run(routine, batch, inputs, answer)
        if query.status != queries.ANSWERED or (len(inputs) == 1 and not np.isfinite(answer).all()):
            raise self._refusal(query, dict(zip(given, inputs, strict=True)), bool(batch))
        return answer

    def _ask_in_packs(self, routine: Routine, inputs: list[Array], answer: Array) -> bool:
        """Answer a batch of states in packs. Returns False if there are too few to be worth it, or one is refused."""
        if len(answer) < _LEAST_PACKED or not self.nv:
            return False
        whole = [np.broadcast_to(rows, (len(answer), rows.shape[-1])) for rows in inputs]
        pieces = min(math.ceil(answer.size / _PIECE), 4 * thread_count() if thread_count() > 1 else 1)
        spans = [
            slice(len(answer) * piece // pieces, len(answer) * (piece + 1) // pieces)
            for piece in range(pieces)
        ]
        return all(
            parallel_map(
                lambda span: self._local.packs.run_in_packs(
                    routine, [rows[span] for rows in whole], answer[span]
                ),
                spans,
            )
        )

    def _refusal(self, query: queries.Query, inputs: dict[str, Array], is_batch: bool) -> ModelError:
        for name, rows in inputs.items():
            checks.array(name, rows)
        for q in np.atleast_2d(inputs["q"]):
            self.tree.checked_q(q)
        where = f" in state {query.failed_state}" if is_batch else ""
        if query.status != queries.MASSLESS:
            return ModelError(f"The answer overflows{where}. Check the sizes of the inputs.")
        node = self.tree.dof_nodes[query.failed_dof]
        return ModelError(node.lack_of_inertia(where), node.name)


def _states(name: str, given: ArrayLike, width: int) -> Array:
    rows = given if isinstance(given, np.ndarray) and given.dtype == np.float64 else checks.array(name, given)
    if rows.ndim not in (1, 2) or rows.shape[-1] != width:
        raise ModelError(f"{name} must have shape ({width},) or (states, {width}), not {rows.shape}.")
    return rows


def _following(spec: Spec, animations: Mapping[str, Animation]) -> Spec:
    changed = spec.emptied()
    for body in spec.bodies.values():
        changed.put_body(body)
    for part in spec.parts:
        changed.add_part(animations.get(part.body, part) if isinstance(part, Animation) else part)
    return changed
