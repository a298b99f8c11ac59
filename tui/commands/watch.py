"""Opens the app: the library, or a scenario running live, or stored results."""

import os
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress

from attrs import evolve

from coordtui.engine import InputError, shell_quote, user_path
from coordtui.engine.scenario import find_scenario

from ..app.live import background
from ..app.live.request import FLAGS, Request
from . import options

PATIENCE = 0.3
"""The seconds that the app's threads get to end, once it has quit."""
STORING_PATIENCE = 30.0


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser, optional=True)
    parser.add_argument("--out", metavar="DIR", help="store the results here, in place of the data folder")
    parser.add_argument("--workers", type=int, metavar="N", help="threads (default: one for each core)")
    parser.add_argument("--plain", action="store_true", help="do not compile: the same numbers, far more slowly")


def request_of(given: Namespace) -> Request:
    changes = options.changes(given)
    counts = {key: changes[flag[2:]] for key, flag in FLAGS.items() if changes[flag[2:]] is not None}
    settings, conditions = changes["set"] | counts, tuple(changes["conditions"])
    if given.workers is not None and not 1 <= given.workers <= 1024:
        raise InputError(f"workers must be from 1 to 1,024, not {given.workers}.")
    scenario, plugins = given.scenario or "", tuple(given.plugin)
    phases = tuple(changes["phases"])
    request = Request(scenario, conditions, settings, changes["sweep"], given.workers, plugins, given.plain, phases)
    if scenario and not request.stored:
        find_scenario(scenario)
    elif request != request.of(scenario) or given.out is not None:
        raise InputError("these options change a scenario, so name one.")
    if given.out == "":
        raise InputError("the name of the folder for the results is empty.")
    return evolve(request, out=user_path(given.out)) if given.out else request


def main(given: Namespace) -> int:
    options.register_plugins(given)
    request = request_of(given)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        command = request.command if request.scenario else "coordtui run SCENARIO"
        command += f" --out {shell_quote(request.out)}" if request.out else ""
        raise InputError(f"the app needs a terminal. Without one, use: {command}")

    from ..app.live.storing import wait_until_stored
    from ..app.workbench import Workbench

    sys.setswitchinterval(0.001)  # a worker that is between two slices should not wait long for the screen
    app = Workbench(request)
    try:
        app.run()
    finally:
        app.stop()
        is_stored = wait_until_stored(STORING_PATIENCE)
    with suppress(OSError):  # the terminal may have gone
        if not is_stored:
            print("The disk is not answering, so the last few runs may not be stored.", file=sys.stderr)
        elif app.session and (folder := app.session.experiment.store.folder):
            print(f"The results are in {folder}", file=sys.stderr)
    status = app.return_code or 0
    if not background.wait_for_all(PATIENCE):  # Python would wait for a worker, even one that is stuck in a plugin
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)
    return status
