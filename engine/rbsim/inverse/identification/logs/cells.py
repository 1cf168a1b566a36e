"""From the lines of a table to its cells, and from a cell to its number."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterator, Sequence

from ....errors import ModelError

Rows = dict[int, list[str]]

_MISSING = ("", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-")
# A spreadsheet's error, such as #REF!, is no comment.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|//|%)")


def record_at(
    lines: Sequence[str], first: int, delimiter: str, is_header: bool = False
) -> tuple[list[str], int]:
    """The cells that start on a line, and the number of lines that they take: a quoted cell may have several."""
    line = lines[first]
    if is_header and _COMMENT.match(line):
        line = re.sub(r"^[#%\s]*(//[/\s]*)?", "", line)
    if delimiter == " ":
        line = re.sub(r"\s+([\[(])", r"\1", line.strip())
    rest = (line if index == first else lines[index] for index in range(first, len(lines)))
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return next(reader, []), reader.line_num
    except csv.Error:
        # A stray quote must not swallow the lines below.
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []), 1


def rows_from(lines: Sequence[str], first: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row that is neither empty nor a comment, with the number of its line."""
    while first < len(lines):
        cells, taken = ([], 1) if _COMMENT.match(lines[first]) else record_at(lines, first, delimiter)
        if any(cells := [cell.strip() for cell in cells]):
            yield first + 1, cells
        first += taken


def plain(cell: str) -> str:
    """A number as Python spells it."""
    return cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")


def is_number(cell: str) -> bool:
    try:
        return math.isfinite(float(plain(cell)))
    except ValueError:
        return False


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def not_a_number(cell: str, line: int, title: str) -> ModelError:
    return ModelError(f"line {line} has {cell!r:.40} under {title!r}. Put a plain number there.")


def number_in(cell: str, line: int, title: str) -> float:
    """A cell's number, or NaN if it has none."""
    if is_number(cell):
        return float(plain(cell))
    if is_missing(cell):
        return math.nan
    raise not_a_number(cell, line, title)


def wrong_width(line: int, cells: Sequence[str], width: int) -> ModelError:
    return ModelError(f"line {line} has {len(cells)} cells, but the header has {width}. Mend or delete it.")


def check_table(rows: Rows, width: int, places: Sequence[int]) -> None:
    """Refuse rows that do not fit a header of that width, and numbers at these places that read two ways."""
    last = max(places)
    for line, cells in rows.items():
        if any(cells[width:]) or len(cells) <= last:
            raise wrong_width(line, cells, width)
    marks = {mark for cells in rows.values() for place in places for mark in ",." if mark in cells[place]}
    if len(marks) > 1:
        raise ModelError("its numbers have both commas and points. Save it without thousands separators.")
