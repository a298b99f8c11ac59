"""Opens a file in the user's own editor."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from coordtui.engine import InputError


def edit(path: Path) -> None:
    """Waits until the editor in $VISUAL or $EDITOR is closed. Raises `InputError` if it does not start."""
    windows = os.name == "nt"
    stated = [os.environ.get(name, "").strip() for name in ("VISUAL", "EDITOR")]
    editor = next(filter(None, stated), "notepad" if windows else "vi")
    try:
        subprocess.run([*command_of(editor, windows=windows), str(path.resolve())], check=False)
    except (OSError, ValueError) as error:
        raise InputError(f'The editor "{editor}" did not start: {error}. Set $EDITOR.') from None


def command_of(editor: str, *, windows: bool) -> list[str]:
    """Returns the program and the arguments that a value of $EDITOR names. A path with spaces needs no quotes."""
    if program := shutil.which(editor):
        return [program]
    lexer = shlex.shlex(editor, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if windows:  # where a backslash and an apostrophe are ordinary characters
        lexer.escape, lexer.quotes = "", '"'
    words = list(lexer)
    for length in range(len(words), 0, -1):
        if program := shutil.which(os.path.expanduser(" ".join(words[:length]))):
            return [program, *words[length:]]
    return words
