"""From the bytes of a file to XML elements."""

from __future__ import annotations

import re
from pathlib import Path
from typing import cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..errors import ModelError
from .text import decoded

MOST_BYTES = 20_000_000
MOST_ELEMENTS = 500_000

# ROS takes what strict XML does not: "--" in a comment, and a declaration that does not come first.
_COMMENT_OR_DECLARATION = re.compile(r"<!--.*?(?:-->|\Z)|<\?xml\s.*?(?:\?>|\Z)", re.DOTALL)


class Located(Element):
    """An element that knows where it stands."""

    file: Path
    line: int


def read_bytes(path: Path, most: int) -> bytes:
    with path.open("rb") as file:
        data = b"" if path.stat().st_size > most else file.read(most + 1)
    if max(len(data), path.stat().st_size) > most:
        raise ModelError(f"{path.name!r} is past the limit of {most // 10**6} MB. Use a smaller file.")
    return data


def plain_xml(data: bytes) -> bytes:
    """The XML as UTF-8, without comments or a declaration, and with each line where it was."""
    text = _COMMENT_OR_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), decoded(data))
    if "\0" in text[:2]:
        raise ModelError("it is not text, or is UTF-16 without a byte-order mark. Save it as UTF-8.")
    if "<!ENTITY" in text:
        raise ModelError("it declares XML entities, which can grow without bound. Write their values out.")
    # An XML parser would take a NUL for UTF-16, and so read other text than was checked here.
    return re.sub("[\0-\x08]", "\ufffd", text).encode(errors="replace")


def parsed(data: bytes, file: Path) -> Located:
    """The top element of a file's bytes.

    Prefixes are left as part of a tag's name, since vendors often do not declare theirs.
    """
    builder, parser, count = TreeBuilder(element_factory=Located), expat.ParserCreate("utf-8"), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if (count := count + 1) > MOST_ELEMENTS:
            raise ModelError(f"it is past the limit of {MOST_ELEMENTS:,} XML elements. Split the robot.")
        element = cast(Located, builder.start(tag, attributes))
        element.file, element.line = file, parser.CurrentLineNumber

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    # Defaults from a DTD would be copied into every element.
    parser.specified_attributes = True
    if not (xml := plain_xml(data)).strip():
        raise ModelError("it is empty. Check the step that wrote it.")
    try:
        parser.Parse(xml, True)
    except expat.ExpatError as error:
        problem = f"{expat.ErrorString(error.code)} on line {error.lineno}"
        raise ModelError(f"it is not valid XML: {problem}. Mend that line.") from None
    return cast(Located, builder.close())
