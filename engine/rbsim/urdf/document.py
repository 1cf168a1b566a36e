"""From the bytes of a file to XML elements."""

from __future__ import annotations

import json
import re
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..errors import ModelError

MOST_BYTES = 20_000_000
MOST_ELEMENTS = 500_000

_DECLARED_ENCODING = re.compile(rb"<\?xml[^>]*encoding\s*=\s*[\"'](?!utf)([\w-]+)", re.IGNORECASE)
# ROS takes what strict XML does not: "--" in a comment, and a declaration that does not come first.
_COMMENT_OR_DECLARATION = re.compile(r"<!--.*?(?:-->|\Z)|<\?xml\s.*?(?:\?>|\Z)", re.DOTALL)


def read_bytes(path: Path, most: int) -> bytes:
    with path.open("rb") as file:
        data = b"" if path.stat().st_size > most else file.read(most + 1)
    if max(len(data), path.stat().st_size) > most:
        raise ModelError(f"{path.name!r} is past the limit of {most // 10**6} MB. Use a smaller file.")
    return data


def decoded(data: bytes) -> str:
    """Editors change a file's encoding and leave its declaration, so that counts only if Unicode fails."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        declared = _DECLARED_ENCODING.search(data[:1000])
        encoding = declared[1].decode() if declared else "cp1252"
    try:
        return data.decode(encoding, "replace")
    except (LookupError, UnicodeError):
        raise ModelError(f"its encoding {encoding!r} is unknown. Save it as UTF-8.") from None


def plain_xml(data: bytes) -> bytes:
    """As UTF-8, without comments or a declaration, and with each line where it was."""
    text = _COMMENT_OR_DECLARATION.sub(lambda found: "\n" * found[0].count("\n"), decoded(data))
    if "<!ENTITY" in text:
        raise ModelError("it declares XML entities, which can grow without bound. Write their values out.")
    # An XML parser would take a NUL for UTF-16, and so read other text than was checked here.
    return re.sub("[\0-\x08]", "\ufffd", text).encode(errors="replace")


def read_robot(path: Path) -> Element:
    """Prefixes are left as part of a tag's name, since vendors often do not declare theirs."""
    builder, parser, count = TreeBuilder(), expat.ParserCreate("utf-8"), 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if (count := count + 1) > MOST_ELEMENTS:
            raise ModelError(f"it is past the limit of {MOST_ELEMENTS:,} XML elements. Split the robot.")
        builder.start(tag, attributes)

    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    # Defaults from a DTD would be copied into every element.
    parser.specified_attributes = True
    if not (xml := plain_xml(read_bytes(path, MOST_BYTES))).strip():
        raise ModelError("it is empty. Check the step that wrote it.")
    try:
        parser.Parse(xml, True)
    except expat.ExpatError as error:
        problem = f"{expat.ErrorString(error.code)} on line {error.lineno}"
        raise ModelError(f"it is not valid XML: {problem}. Mend that line.") from None
    root = builder.close()
    if root.tag != "robot":
        raise ModelError(f"it starts with <{root.tag:.40}>, not with <robot>. Convert it to URDF first.")
    return root
