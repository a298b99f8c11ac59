"""Finds a small scenario's optimum and a joint policy that earns it, the random policy's value, and an upper bound."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from attrs import asdict

from coordtui.engine import Cell, Progress, Solution, solve
from coordtui.engine.exact import Problem, Values
from coordtui.engine.running import counted
from coordtui.engine.scenario import read_study
from coordtui.plugins.enumeration.policies import Choice, choices
from coordtui.plugins.enumeration.problems import distinct_problems

from . import options, printing

MOST_ROWS = 40
MOST_SEEN = 6
LOG_SECONDS = 5


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("scenario", metavar="SCENARIO", help="a built-in name, a TOML file or a .dpomdp file")
    add("--horizon", type=int, metavar="H", help="steps (default: one whole trial)")
    add("--discount", type=float, metavar="G", help="default: 1, or that of a .dpomdp file")
    add("--time-limit", type=float, metavar="S", help="stop searching after S seconds, with the best bounds so far")
    add("--solver", default="optimum", metavar="NAME", help="the solver plugin that searches (default: optimum)")
    add("--condition", action="append", default=[], metavar="NAME", help="only this condition; may be repeated")
    options.add_phase(parser)
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a parameter, or a path into the scenario")
    add("--sweep", action="append", default=[], metavar="KEY=A,B,C", help="a cell for each value")
    add("--json", action="store_true", help="print one JSON object")
    options.add_plugin(parser)
    parser.set_defaults(runs=None, trials=None, seed=None)


def main(given: Namespace) -> None:
    options.register_plugins(given)
    changes = options.changes(given)  # read and not loaded: learners' tables may be far too large, and are not needed
    study = read_study(
        given.scenario, conditions=changes["conditions"], settings=changes["set"], sweep=changes["sweep"]
    ).only_phases(given.phase)
    with _progress():
        problems = distinct_problems(study.cells, given.horizon, given.discount)
    found = []
    for problem, cells in problems:
        title = study.title if len(problems) == 1 else f"{study.title}: {', '.join(cell.label for cell in cells)}"
        with _progress() as progress:
            values = solve(problem, solver=given.solver, time_limit=given.time_limit, progress=progress)
        if problem.steps < problem.horizon:
            printing.note(_shorter(problem, cells[0]))
        if any(agent.forced for cell in cells for agent in cell.scenario.agents.values()):
            printing.note("These values are of agents that choose freely: `forced` is no part of the problem.")
        if given.json:
            found.append((cells, _as_json(problem, values)))
        else:
            _show(title, problem, values)
            if values.optimum.policy and any(agent.legal for agent in cells[0].scenario.agents.values()):
                printing.show("Where the action shown is not legal, any legal one does as well.")
    if len(found) == 1:
        print(json.dumps(found[0][1]))
    elif found:
        each = [_place(cell) | its for cells, its in found for cell in cells]
        print(json.dumps({"cells": each}, default=str))


def _place(cell: Cell) -> dict[str, Any]:
    return {"condition": cell.condition, "settings": cell.swept, "phase": cell.phase}


def _shorter(problem: Problem, cell: Cell) -> str:
    """Returns the note for a horizon that is longer than any trial."""
    note = f"Nothing is earned or lost after {counted(problem.steps, 'step')}, so a longer horizon changes nothing."
    if "horizon" in cell.scenario.parameters:
        note += f" For longer trials, try --set horizon={problem.horizon}."
    return note


@contextmanager
def _progress() -> Iterator[Callable[[Progress], None]]:
    """One live line in a terminal, and elsewhere a line every few seconds. The last bounds outlive an interrupt."""
    from rich.console import Console
    from rich.text import Text

    last, logged = "", 0.0

    def report(progress: Progress) -> None:
        nonlocal last, logged
        last = f"After {progress.seconds:.0f} s the optimum is from {progress.lower:.6f} to {progress.upper:.6f}."
        status.update(Text(last))
        if not sys.stderr.isatty() and progress.seconds >= logged + LOG_SECONDS:
            logged = progress.seconds
            printing.note(last)

    try:
        with Console(stderr=True).status("Solving") as status:
            yield report
    except KeyboardInterrupt:
        printing.note(last or "There are no bounds yet.")
        raise


def _as_json(problem: Problem, values: Values) -> dict[str, Any]:
    best = values.optimum
    policy = best.policy and choices(problem.tables, best.policy)
    return {
        "optimum": best.value if best.exact else None,
        "upper_bound": values.upper_bound.upper,
        "random": values.random.value if values.random.exact else None,
        "horizon": problem.horizon,
        "discount": problem.discount,
        "bounds": [best.lower, best.upper],
        "stopped_by": best.stopped_by,
        "policy": policy and {agent: [asdict(choice) for choice in its] for agent, its in policy.items()},
    }


def _show(title: str, problem: Problem, values: Values) -> None:
    best = values.optimum
    table = printing.table("team", "value")
    table.add_row("random", _value(values.random))
    table.add_row("optimum", _value(best))
    table.add_row("upper bound (sees the state)", _value(values.upper_bound))
    printing.show(f"{title}, horizon {problem.horizon:,}, discount {problem.discount:g}", table)
    if best.stopped_by and not best.exact:
        earns = f" The best policy found earns {best.value:.6f}." if best.policy else ""
        printing.show(f"The search stopped at its {best.stopped_by} limit.{earns}\n")
    for agent, its in choices(problem.tables, best.policy).items() if best.policy else ():
        table = printing.table("step", "node", "after seeing", "chance", "does", "then", title=_title(agent))
        for choice in its[:MOST_ROWS]:
            then = ", ".join(f"{seen} → {node}" for seen, node in choice.then.items())
            table.add_row(
                str(choice.step), str(choice.node), _after(choice), f"{choice.chance:.3g}", choice.action, then
            )
        printing.show(table)
        if len(its) > MOST_ROWS:
            printing.show(f"… and {len(its) - MOST_ROWS:,} more nodes, which --json gives.\n")


def _title(agent: str) -> str:
    return f"agent {agent}" if agent.isdigit() else agent


def _value(solution: Solution) -> str:
    return f"{solution.value:.6f}" if solution.exact else f"from {solution.lower:.6f} to {solution.upper:.6f}"


def _after(choice: Choice) -> str:
    """Returns one history that leads to a choice, and how many others do."""
    seen, others = ", ".join(choice.after[-MOST_SEEN:]), choice.histories - 1
    if len(choice.after) > MOST_SEEN:
        seen = f"…, {seen}"
    if others >= 10**6:
        return f"{seen} (or others)"
    return f"{seen} (or {counted(others, 'other')})" if others else seen
