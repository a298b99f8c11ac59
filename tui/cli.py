"""The `coordtui` command. It imports only the command that was asked for, so `--help` is immediate."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from .streams import tolerate_any_text
from .termination import Terminated, handling_termination, interrupt_once

COMMANDS = {
    "run": "run a scenario and print its results",
    "check": "find a scenario's errors, or show its sizes",
    "list": "list the built-in and installed scenarios",
    "new": "write a scenario or a plugin package to start from",
    "plugins": "list the installed plugins, or check one",
    "schema": "print the JSON Schema of scenario files, for editors",
    "replicate": "run a study's whole protocol and judge its claims",
    "report": "turn stored results into one HTML page",
    "export": "write results as CSV, or a scenario as .dpomdp",
    "intervene": "test whether trained agents use their sound",
    "tables": "save or show what a run has learned",
    "replay": "print any trial of any run, step by step",
    "solve": "find the exact optimum of a small scenario",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 2 for bad input, 128 + n if signal n stopped it, and 1 for any other failure."""
    tolerate_any_text(sys.stdout, sys.stderr)
    if arguments is None:  # the process is ours, and most of what it makes lives to the end
        gc.set_threshold(10_000)
        atexit.register(gc.freeze)
    try:
        with handling_termination(interrupt_once()):
            return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt as stop:
        _say("Stopped.")
        return stop.status if isinstance(stop, Terminated) else 130
    except BrokenPipeError:  # as in `coordtui list | head -1`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        from coordtui.engine import InputError

        from .faults import describe

        _say(describe(error))
        return 2 if isinstance(error, InputError) else 1


def _say(message: str) -> None:
    with suppress(OSError):  # the terminal may have gone
        print(message, file=sys.stderr)


def _dispatch(arguments: list[str]) -> int:
    name = arguments.pop(0) if arguments and arguments[0] in COMMANDS else None
    if name is None and arguments[:1] in (["-h"], ["--help"], ["--version"]):
        _overview().parse_args(arguments)
    if name is None and len(arguments) > 1 and not any(word.startswith("-") for word in arguments[:2]):
        from coordtui.engine import InputError, suggest

        raise InputError(f'there is no command "{arguments[0]}".{suggest(arguments[0], COMMANDS)}')
    command = import_module(f"coordtui.tui.commands.{name or 'watch'}")
    parser = argparse.ArgumentParser(f"coordtui {name or ''}".strip(), description=command.__doc__, allow_abbrev=False)
    command.add_arguments(parser)
    status: int = command.main(parser.parse_args(arguments)) or 0
    sys.stdout.flush()
    return status


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"coordtui {version('coordtui')}")
        parser.exit()


def _overview() -> argparse.ArgumentParser:
    commands = "\n".join(f"  {name:<10} {summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "coordtui",
        usage="coordtui [SCENARIO | RESULTS]\n       coordtui COMMAND …",
        description="Watch agents learn to coordinate. With no command, it opens the app.\n"
        "SCENARIO is a built-in name or a file.",
        epilog=f"commands:\n{commands}\n\nEach command has its own --help.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    return parser
