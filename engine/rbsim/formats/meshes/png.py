"""PNG images as arrays and back, for heights and made-up textures. Blender's Python has no image library."""

from __future__ import annotations

import struct
import zlib
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from ...errors import ModelError
from ...spec.checks import Array

MOST_PIXELS = 2_500_000
_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
_PALETTE = 3
_NONE, _LEFT, _UP, _MEAN = range(4)


def png_of(pixels: NDArray[np.uint8]) -> bytes:
    """From (rows, columns, 3), the top row first."""
    height, width, _ = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))
    header = struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes()), b"IEND"
    return _SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def levels_of(data: bytes) -> Array:
    """(rows, columns): the grey or the red of each pixel, the top row first."""
    try:
        return _levels(data)
    except (struct.error, zlib.error, LookupError, ValueError) as error:
        if isinstance(error, ModelError):
            raise
        raise ModelError("it is not a whole PNG image. Save it again.") from None


def _levels(data: bytes) -> Array:
    chunks: dict[bytes, bytearray] = defaultdict(bytearray)
    at = len(_SIGNATURE)
    while at < len(data) and b"IEND" not in chunks:
        size, kind = struct.unpack_from(">I4s", data, at)
        chunks[kind] += data[at + 8 : at + 8 + size]
        at += size + 12
    width, height, depth, color, _, _, is_interlaced = struct.unpack(">2I5B", chunks[b"IHDR"])
    if is_interlaced or not 0 < width * height <= MOST_PIXELS:
        raise ModelError(f"it must have at most {MOST_PIXELS:,} pixels, and not be interlaced. Save it so.")
    bits = _CHANNELS[color] * {size: size for size in (1, 2, 4, 8, 16)}[depth]
    length = (width * bits + 7) // 8
    raw = zlib.decompressobj().decompress(chunks[b"IDAT"], height * (length + 1))
    rows = _unfiltered(np.frombuffer(raw, np.uint8).reshape(height, length + 1), max(bits // 8, 1))
    digits = np.unpackbits(rows, axis=1)[:, : width * bits].reshape(height, width, bits)[..., :depth]
    levels = digits @ 2.0 ** np.arange(depth)[::-1]
    if color == _PALETTE:
        return np.frombuffer(chunks[b"PLTE"], np.uint8)[3 * levels.astype(int)].astype(float)
    return np.asarray(levels)


def _unfiltered(rows: NDArray[np.uint8], step: int) -> NDArray[np.uint8]:
    """Each byte is stored as its difference from a guess, which goes by the pixels to its left and above."""
    found = np.zeros((len(rows) + 1, rows.shape[1] - 1), np.uint8)
    for index, row in enumerate(rows):
        kind, line, above = row[0], row[1:], found[index]
        if kind == _LEFT:
            line = line.reshape(-1, step).cumsum(axis=0, dtype=np.uint8).ravel()
        elif kind == _UP:
            line = line + above
        elif kind != _NONE:
            done, over = [0] * step, [0] * step + above.tolist()
            for place, change in enumerate(line.tolist()):
                left, up, corner = done[place], over[place + step], over[place]
                guess = (left + up) // 2 if kind == _MEAN else _nearest(left, up, corner)
                done.append((change + guess) & 255)
            line = np.array(done[step:], np.uint8)
        found[index + 1] = line
    return found[1:]


def _nearest(left: int, up: int, corner: int) -> int:
    to_left, to_up, to_corner = abs(up - corner), abs(left - corner), abs(left + up - 2 * corner)
    return left if to_left <= to_up and to_left <= to_corner else up if to_up <= to_corner else corner
