"""Escapes text from users, models and Lean, so that it cannot control the terminal."""

_CONTROL_PICTURES_START = 0x2400
_DELETE_PICTURE = 0x2421
_REPLACEMENT_CHARACTER = 0xFFFD


def _build_escape_table() -> dict[int, int]:
    table = {code: _CONTROL_PICTURES_START + code for code in range(0x20)}
    del table[ord("\n")], table[ord("\t")]
    table[0x7F] = _DELETE_PICTURE
    c1_controls = range(0x80, 0xA0)
    separators_and_bidi_overrides = range(0x2028, 0x202F)
    bidi_isolates = range(0x2066, 0x206A)
    for codes in (c1_controls, separators_and_bidi_overrides, bidi_isolates):
        table |= dict.fromkeys(codes, _REPLACEMENT_CHARACTER)
    return table


_ESCAPE_TABLE = _build_escape_table()


def escape_control_characters(text: str) -> str:
    """`text` with a visible character for each control character. Offsets are preserved."""
    return text.translate(_ESCAPE_TABLE)


def collapse_whitespace(text: str) -> str:
    """`text` escaped, on one line."""
    return " ".join(escape_control_characters(text).split())
