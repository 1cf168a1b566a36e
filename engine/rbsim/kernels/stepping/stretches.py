"""Copying many stretches of memory to one, and back."""

from __future__ import annotations

from ..integrators.stepper import copy
from ..language import Record, Table, part, routine


class Stretch(Record):
    words: Table[float]


class Transfer(Record):
    stretches: Table[Stretch]
    whole: Table[float]
    gathers: bool


@routine
def transfer(request: Transfer) -> None:
    at = 0
    for stretch in request.stretches:
        own = part(request.whole, at, len(stretch.words))
        if request.gathers:
            copy(stretch.words, own)
        else:
            copy(own, stretch.words)
        at += len(own)
