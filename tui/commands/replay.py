"""Prints any trial of any run, step by step. It is computed again, and is exactly the trial that `run` played.

SCENARIO may also be a folder of results. --condition, --phase and --set then choose among its cells.
With --gif, the trial is drawn as the app draws it, and written as an animation.
"""

import json
from argparse import ArgumentParser, BooleanOptionalAction, Namespace

from coordtui.engine import InputError, before_trial, replay, user_path
from coordtui.plugins.storage.inputs import files_read

from . import options, picking, printing


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser)
    picking.add_arguments(parser, "0")
    parser.add_argument("--trial", type=int, default=-1, metavar="T", help="counted from 0 (default: -1, the last)")
    parser.add_argument("--plain", action="store_true", help="do not compile: the same trial, far more slowly")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print one JSON object")
    output.add_argument("--gif", metavar="FILE.gif", help="write an animated GIF of at most 150 frames")
    parser.add_argument("--theme", choices=("light", "dark"), help="of the GIF (default: light)")
    parser.add_argument(
        "--time-lapse",
        action=BooleanOptionalAction,
        help="let the GIF show the run from its start up to the trial (default: if that has one or two steps)",
    )


def main(given: Namespace) -> None:
    if given.gif is not None:
        _export(given)
        return
    if given.theme or given.time_lapse is not None:
        raise InputError("--theme and --time-lapse apply only to a GIF. Add --gif FILE.gif.")
    cell, run = picking.picked(given)
    trial = replay(cell, run or 0, given.trial, plain=given.plain, notify=printing.note)
    print(json.dumps(trial.as_json()) if given.json else trial)


def _export(given: Namespace) -> None:
    # Imported here, so that printing a trial starts sooner.
    from ..app.animation.export import check_path, make_gif, write_gif
    from ..app.drawing.palette import DARK, LIGHT

    path = user_path(given.gif)
    check_path(path)
    cell, number = picking.picked(given)
    check_path(path, files_read([cell]))
    run = before_trial(cell, number or 0, given.trial, plain=given.plain, notify=printing.note)
    palette = DARK if given.theme == "dark" else LIGHT
    data, about = make_gif(run, user_path(given.scenario).stem, palette, given.time_lapse)
    write_gif(path, data)
    printing.note(f"Wrote {path}: {about}.")
