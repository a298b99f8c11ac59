"""Prints any trial of any run, step by step. It is computed again, and is exactly the trial that `run` played.

SCENARIO may also be a folder of results. --condition, --phase and --set then choose among its cells.
"""

import json
from argparse import ArgumentParser, Namespace

from coordtui.engine import replay

from . import options, picking, printing


def add_arguments(parser: ArgumentParser) -> None:
    options.add_scenario(parser)
    picking.add_arguments(parser, "0")
    parser.add_argument("--trial", type=int, default=-1, metavar="T", help="counted from 0 (default: -1, the last)")
    parser.add_argument("--plain", action="store_true", help="do not compile: the same trial, far more slowly")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(given: Namespace) -> None:
    cell, run = picking.picked(given)
    trial = replay(cell, run or 0, given.trial, plain=given.plain, notify=printing.note)
    print(json.dumps(trial.as_json()) if given.json else trial)
