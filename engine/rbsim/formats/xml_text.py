"""From the bytes of a file to XML elements."""

from __future__ import annotations

import re
from pathlib import Path

from ..errors import ModelError
from .text import decoded

MOST_BYTES = 20_000_000

# ROS takes what strict XML does not: "--" in a comment, and a declaration that does not come first.
_COMMENT_OR_DECLARATION = re.compile(r"<!--.*?(?:-->|\Z)|<\?xml\s.*?(?:\?>|\Z)", re.DOTALL)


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
