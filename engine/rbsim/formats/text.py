"""From the bytes of a file to its text."""

from __future__ import annotations


def decoded(data: bytes) -> str:
    """Decode by a byte-order mark, or else as the first that fits: UTF-8, what XML declares, or Windows-1252.

    Editors change a file's encoding and leave its declaration, so UTF-8 comes before that.
    """
    from bs4.dammit import EncodingDetector, UnicodeDammit

    declared = EncodingDetector.find_declared_encoding(data) or "cp1252"
    return UnicodeDammit(data, user_encodings=["utf-8", declared, "cp1252", "latin-1"]).unicode_markup or ""
