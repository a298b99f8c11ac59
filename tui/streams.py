"""Lets any text be printed, whatever the encoding of standard output is."""

import codecs
import json
from io import TextIOWrapper

ERROR_HANDLER = "coordtui-stand-in"
STAND_INS = {"…": "...", "±": "+-", "→": "->", "←": "<-", "·": ".", "−": "-", "–": "-", "—": "-", "≤": "<=", "≥": ">="}


def tolerate_any_text(*streams: object) -> None:
    """Each stream keeps its encoding, which its reader expects, and writes a stand-in for what that lacks."""
    codecs.register_error(ERROR_HANDLER, _stand_in)
    for stream in streams:
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors=ERROR_HANDLER)


def _stand_in(error: UnicodeError) -> tuple[str | bytes, int]:
    """Returns what to write for the first character that cannot be encoded, and where to go on from."""
    if not isinstance(error, UnicodeEncodeError):
        raise error
    character, after = error.object[error.start], error.start + 1
    if "\udc80" <= character <= "\udcff":  # a byte of a file's name that Python could not decode
        return character.encode("ascii", "surrogateescape"), after
    escape = json.dumps(character).strip('"')
    return STAND_INS.get(character, escape), after
