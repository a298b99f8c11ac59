"""The options with which every command names a scenario and changes it."""

import os
from argparse import ArgumentParser, Namespace
from typing import Any

from coordtui.engine import Study, load, registry
from coordtui.engine.scenario import parse_settings, parse_sweep


def add_scenario(parser: ArgumentParser, *, optional: bool = False) -> None:
    add = parser.add_argument
    add(
        "scenario",
        metavar="SCENARIO",
        nargs="?" if optional else None,
        help="a built-in name, a file, or stored results",
    )
    add("--condition", action="append", default=[], metavar="NAME", help="only this condition; may be repeated")
    add_phase(parser)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a parameter, or a path: learner.alpha=0.2")
    add("--sweep", action="append", default=[], metavar="KEY=A,B,C", help="a cell for each value")
    add("--runs", type=int, metavar="N", help="runs of each cell")
    add("--trials", type=int, metavar="N", help="trials in each run")
    add("--seed", type=int, metavar="N")
    add_plugin(parser)


def add_phase(parser: ArgumentParser) -> None:
    parser.add_argument("--phase", action="append", default=[], metavar="NAME", help="only this phase; may be repeated")


def add_plugin(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--plugin", action="append", default=[], metavar="FILE.py", help="run this file for its plugins"
    )


def register_plugins(options: Namespace) -> None:
    for file in options.plugin:
        registry.register_file(os.path.expanduser(file))


def settings(options: Namespace) -> dict[str, Any]:
    return parse_settings(options.set, "--set")


def changes(options: Namespace) -> dict[str, Any]:
    """Returns the options that change a scenario, as keyword arguments for `load`."""
    return {
        "conditions": options.condition,
        "phases": options.phase,
        "set": settings(options),
        "sweep": parse_sweep(options.sweep, "--sweep"),
        "runs": options.runs,
        "trials": options.trials,
        "seed": options.seed,
    }


def study(options: Namespace, *, verify: bool = True) -> Study:
    """Returns the study that the options name. `verify` is as for `load`."""
    register_plugins(options)
    return load(options.scenario, verify=verify, **changes(options))
