"""A tree of upright boxes. Node n holds 2n and 2n + 1, and the second half of the nodes are the leaves."""

from __future__ import annotations

from ..algebra.vectors import Vec3, dot
from ..language import Record, Table, formula, kernel, larger, part, real, routine, smaller, value, where

ENDLESS = 1e300
# Leaves that have moved, for each that there is: after so many, they are sorted anew.
MOST_MOVES = 6


@value
class Box:
    low: Vec3
    high: Vec3


NOTHING = Box(Vec3(ENDLESS, ENDLESS, ENDLESS), Vec3(-ENDLESS, -ENDLESS, -ENDLESS))


class BoxTree(Record):
    boxes: Table[Box]  # of the items
    nodes: Table[Box]  # from 1, and a power of two long
    items: Table[int]  # at each leaf
    leaves: Table[int]  # of each item
    moved: Table[int]  # the items whose boxes have changed
    moved_count: int
    moves_left: int


@formula
def boxes_meet(box: Box, other: Box) -> bool:
    below, above = other.high - box.low, box.high - other.low
    return (below.x >= 0) & (below.y >= 0) & (below.z >= 0) & (above.x >= 0) & (above.y >= 0) & (above.z >= 0)


@formula
def lies_in(box: Box, other: Box) -> bool:
    return boxes_meet(Box(box.high, box.low), other)


@formula
def around_both(box: Box, other: Box) -> Box:
    a, b, c, d = box.low, other.low, box.high, other.high
    return Box(
        Vec3(smaller(a.x, b.x), smaller(a.y, b.y), smaller(a.z, b.z)),
        Vec3(larger(c.x, d.x), larger(c.y, d.y), larger(c.z, d.z)),
    )


@formula
def widest_axis(spread: Vec3) -> Vec3:
    along_x, along_y = (spread.x >= spread.y) & (spread.x >= spread.z), spread.y >= spread.z
    return where(along_x, Vec3(1.0, 0.0, 0.0), where(along_y, Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0)))


@formula
def _height(box: Box, axis: Vec3) -> float:
    return real(dot(box.low + box.high, axis))


@kernel
def divide(boxes: Table[Box], items: Table[int], first_part: int) -> None:
    """Put so many items first, which lie lowest along the axis where all are most spread out (Hoare)."""
    around, start, last = NOTHING, 0, len(items) - 1
    for item in items:
        twice = boxes[item].low + boxes[item].high
        around = around_both(around, Box(twice, twice))
    axis = widest_axis(around.high - around.low)
    while start < last:
        pivot, up, down = _height(boxes[items[first_part]], axis), start, last
        while up <= down:
            while _height(boxes[items[up]], axis) < pivot:
                up += 1
            while _height(boxes[items[down]], axis) > pivot:
                down -= 1
            if up <= down:
                items[up], items[down] = items[down], items[up]
                up, down = up + 1, down - 1
        start, last = up if down < first_part else start, down if first_part < up else last


@routine
def fit_tree(tree: BoxTree) -> None:
    """Bring it up to date with the boxes that have moved."""
    nodes, count, first_leaf = tree.nodes, len(tree.boxes), len(tree.nodes) // 2
    tree.moves_left -= tree.moved_count
    if tree.moves_left > 0 and 8 * tree.moved_count < count:
        for item in part(tree.moved, 0, tree.moved_count):
            node = tree.leaves[item]
            nodes[node] = tree.boxes[item]
            while node := node // 2:
                nodes[node] = around_both(nodes[2 * node], nodes[2 * node + 1])
        return
    width = first_leaf * (tree.moves_left <= 0)
    while width > 1:
        for start in range(0, count - width // 2, width):
            divide(tree.boxes, part(tree.items, start, min(width, count - start)), width // 2)
        width, tree.moves_left = width // 2, MOST_MOVES * count
    for place in range(first_leaf):
        nodes[first_leaf + place] = NOTHING
        if place < count:
            nodes[first_leaf + place] = tree.boxes[tree.items[place]]
            tree.leaves[tree.items[place]] = first_leaf + place
    for node in range(first_leaf - 1, 0, -1):
        nodes[node] = around_both(nodes[2 * node], nodes[2 * node + 1])
