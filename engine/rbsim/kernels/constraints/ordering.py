"""The order in which to eliminate links that constraints tie together, and the couplings that this creates.

A link goes before its parent. Of those that may go, one with the fewest neighbours does, and they all become
neighbours of one another.
"""

from __future__ import annotations

from ..algebra.spatial import Articulated, Motion, Wrench
from ..dynamics.system import Link, System
from ..language import Record, Scalar, Table, kernel, part, routine


class Node(Record):
    """A link that can be moved."""

    link: Link
    children: int  # that are not yet eliminated
    rank: int  # its place in the order, from 1
    mark: int
    room: Table[int]  # for its neighbours
    degree: int
    first: int  # its first coupling, which is with itself

    inertia: Articulated
    load: Wrench
    motion: Motion


class Elimination(Record):
    nodes: Table[Node]  # from 1
    count: int
    order: Table[int]
    lists: Table[int]
    lists_used: int
    couplings: Table[Wrench]  # six for each
    coupling_count: int
    scales: Table[Scalar]  # six for each node: one over the root of each pivot
    speeds: Table[Scalar]  # six for each node: the change in each freedom
    is_full: bool  # `lists` was too short

    done: int  # nodes, in ordering or in factorising
    cursor: int
    least_degree: int
    marks: int
    cost: int  # of one factorisation, as far as the order is known
    budget: int  # the work after which a routine returns, to be called again


@kernel
def neighbours_of(node: Node) -> Table[int]:
    return part(node.room, 0, node.degree)


@kernel
def append(elimination: Elimination, node: Node, neighbour: int) -> None:
    if node.degree == len(node.room):
        length = max(2 * node.degree, 8)
        if elimination.lists_used + length > len(elimination.lists):
            elimination.is_full = True
            return
        room = part(elimination.lists, elimination.lists_used, length)
        for place in range(node.degree):
            room[place] = node.room[place]
        node.room, elimination.lists_used = room, elimination.lists_used + length
    node.room[node.degree] = neighbour
    node.degree += 1


@kernel
def connect(elimination: Elimination, link: Link, other: Link) -> None:
    """Say that a constraint ties two links."""
    if not (link.node and other.node) or link is other:
        return
    if elimination.nodes[link.node].degree > elimination.nodes[other.node].degree:
        link, other = other, link
    for neighbour in neighbours_of(elimination.nodes[link.node]):
        if neighbour == other.node:
            return
    append(elimination, elimination.nodes[link.node], other.node)
    append(elimination, elimination.nodes[other.node], link.node)


@kernel
def clear_nodes(elimination: Elimination) -> None:
    elimination.count = elimination.lists_used = elimination.coupling_count = elimination.done = 0
    elimination.cost = elimination.cursor = elimination.least_degree = 0
    elimination.is_full = False


@kernel
def add_links(elimination: Elimination, system: System) -> None:
    for link in system.links:
        moves = link.parent.node > 0
        for dof in link.dofs:
            moves |= not dof.driven
        link.node = 0
        if moves:
            link.node = elimination.count = elimination.count + 1
            node = elimination.nodes[link.node]
            node.link, node.room = link, part(elimination.lists, 0, 0)
            node.children = node.rank = node.degree = 0
            elimination.nodes[link.parent.node].children += 1
            connect(elimination, link, link.parent)


@kernel
def next_to_go(elimination: Elimination) -> int:
    """The next free node with no more neighbours than the last had, or else the one with the fewest."""
    best, fewest, index = 0, 1 << 60, elimination.cursor
    for _ in range(elimination.count):
        index = index + 1 if index < elimination.count else 1
        node = elimination.nodes[index]
        if not (node.rank or node.children) and node.degree < fewest:
            best, fewest = index, node.degree
            if fewest <= elimination.least_degree:
                break
    elimination.budget -= (index - elimination.cursor - 1) % elimination.count // 4
    elimination.cursor, elimination.least_degree = best, fewest
    return best


@kernel
def join_neighbours(elimination: Elimination, index: int) -> None:
    nodes, around = elimination.nodes, neighbours_of(elimination.nodes[index])
    for neighbour in around:
        node, kept = nodes[neighbour], 0
        node.mark = elimination.marks = elimination.marks + 1
        for known in neighbours_of(node):
            if known != index:
                nodes[known].mark, node.room[kept] = node.mark, known
                kept += 1
        node.degree = kept
        for other in around:
            if nodes[other].mark != node.mark:
                append(elimination, node, other)
        elimination.budget -= 1 + node.degree // 2


@kernel
def cost_of(node: Node) -> int:
    """The work of eliminating a node."""
    return len(node.link.dofs) * (8 + node.degree * (4 + node.degree * 3 // 4))


@kernel
def sort_neighbours(elimination: Elimination, node: Node) -> None:
    for place in range(1, node.degree):
        neighbour, at = node.room[place], place
        while at and elimination.nodes[node.room[at - 1]].rank > elimination.nodes[neighbour].rank:
            node.room[at] = node.room[at - 1]
            at -= 1
        node.room[at] = neighbour


@routine
def order_nodes(elimination: Elimination) -> None:
    """Go on until `done` is `count`. Each node is then left with its later neighbours, in their order."""
    while elimination.done < elimination.count and elimination.budget > 0 and not elimination.is_full:
        index = next_to_go(elimination)
        node = elimination.nodes[index]
        join_neighbours(elimination, index)
        elimination.nodes[node.link.parent.node].children -= 1
        elimination.order[elimination.done] = index
        node.rank = elimination.done = elimination.done + 1
        node.first = elimination.coupling_count
        elimination.coupling_count += 1 + node.degree
        elimination.cost += cost_of(node)
    if elimination.done == elimination.count:
        for node in part(elimination.nodes, 1, elimination.count):
            sort_neighbours(elimination, node)
