"""A length that is made of joint coordinates: l = sum of c q. An effort f along it gives each joint c f."""

from __future__ import annotations

from ..algebra.rotations import log
from ..language import Record, Scalar, Table, kernel
from .kinematics import quaternion_at
from .system import Link


class Share(Record):
    link: Link
    place: int  # among its freedoms
    ratio: Scalar


@kernel
def length_of(shares: Table[Share]) -> tuple[Scalar, Scalar]:
    """The length and its rate. A ball joint counts by its rotation vector."""
    length = rate = 0.0 * shares[0].ratio
    for share in shares:
        coordinate = share.link.q[0]
        if len(share.link.dofs) > 1:
            turn = log(quaternion_at(share.link.q, 0))
            coordinate = turn.x if share.place == 0 else turn.y if share.place == 1 else turn.z
        length += share.ratio * coordinate
        rate += share.ratio * share.link.dofs[share.place].speed
    return length, rate


@kernel
def pull(shares: Table[Share], effort: Scalar, inertia: Scalar) -> None:
    """Apply an effort along the length, and the implicit inertia of its slopes.

    That inertia is m c c', which joints cannot hold one by one. The diagonal m |c| sum |c| is nowhere less.
    """
    reach = 0.0 * inertia
    for share in shares:
        reach += abs(share.ratio) * inertia
    for share in shares:
        dof = share.link.dofs[share.place]
        dof.effort += share.ratio * effort
        dof.implicit_inertia += abs(share.ratio) * reach
