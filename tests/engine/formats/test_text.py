"""Short texts with few accents, on which guessing by statistics goes wrong."""

import pytest

from rbsim.formats.text import decoded

WESTERN = ("Träger", "señal", "mão", "t (µs)", "q [°];tau [N·m]", "€")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_western_text_comes_back_from_each_way_to_save_it(encoding):
    assert tuple(decoded(text.encode(encoding)) for text in WESTERN) == WESTERN


@pytest.mark.parametrize(
    ("declared", "name"), [("GBK", "机器人"), ("Shift_JIS", "腕"), ("windows-1251", "плечо")]
)
def test_a_declared_encoding_counts_unless_an_editor_has_made_it_utf_8(declared, name):
    text = f'<?xml version="1.0" encoding="{declared}"?><robot name="{name}"/>'
    assert decoded(text.encode(declared)) == decoded(text.encode()) == text
