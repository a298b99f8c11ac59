"""The opening of a report: what was found in a sentence, the task, and a key to the names."""

from collections.abc import Sequence
from textwrap import shorten

from coordtui.engine import CellResult, Results

from ..explaining.exploration import exploration_advice
from ..explaining.glossary import Glossary, Term
from ..explaining.lead import who_leads
from ..explaining.task import ASPECTS, Task, first_of_each_condition
from ..optima import Optima
from .markup import Html, folded, joined, table, tag

MOST_CONDITIONS = 30
"""Beyond this many, the key does not say how each changes the task."""


def finding(results: Results, optima: Optima) -> Html:
    """Returns who leads, and the advice to explore, where there is either."""
    lead, advice = who_leads(results), exploration_advice(results.cells, optima)
    return joined([tag("p", lead, class_="lead") if lead else "", tag("p", advice) if advice else ""])


def task_and_key(results: Results, optima: Optima) -> Html:
    """Returns the task in the first condition, how each other condition changes it, and what the names mean."""
    firsts = first_of_each_condition(results.cells)[:MOST_CONDITIONS]
    tasks = {each.condition: Task.of(cell.line[0]) for each in firsts if (cell := optima.cell_of(each))}
    glossary = Glossary.of(results.cells)
    shown = [_task(tasks[firsts[0].condition], firsts[0]) if firsts[0].condition in tasks else _NO_TASK]
    if glossary.conditions:
        shown += [tag("h3", "Conditions"), _conditions(glossary.conditions, tasks)]
    for heading, terms in glossary.described.items():
        if heading == "Phases":
            shown += [tag("h3", heading), _key("phase", terms)]
        elif heading == "Parameters":
            shown.append(folded(heading, _parameters(terms, results.cells)))
    return joined(shown)


_NO_TASK = tag("p", "The task cannot be shown, since a plugin or a file that it needs is missing or has changed.")


def _task(task: Task, cell: CellResult) -> Html:
    rows = [
        [agent, *(tag("code", phrase) if aspect == "reward" else phrase for aspect, phrase in aspects.items())]
        for agent, aspects in task.agents.items()
    ]
    condition = Term(cell.condition or "", cell.metadata.condition(cell.condition))
    return joined(
        [
            tag("p", f"In the condition {condition.title}:") if cell.condition else "",
            table(["agent", *ASPECTS], rows, words=1 + len(ASPECTS)),
            tag("p", task.ending),
            tag("pre", "\n".join(task.definitions)) if task.definitions else "",
        ]
    )


def _conditions(terms: list[Term], tasks: dict[str | None, Task]) -> Html:
    """Returns the key to the conditions. One that is not described still shows how it differs from the first."""
    first, rows = tasks.get(terms[0].name), []
    for term in terms:
        changes = tasks[term.name].changes_from(first) if first and term.name in tasks else []
        rows.append([tag("code", term.name), _meaning(term), joined(tag("div", change) for change in changes)])
    return table(["condition", "meaning", f"how it differs from {terms[0].name}"], rows, words=3)


def _key(kind: str, terms: list[Term]) -> Html:
    return table([kind, "meaning"], [[tag("code", term.name), _meaning(term)] for term in terms], words=2)


def _parameters(terms: list[Term], cells: Sequence[CellResult]) -> Html:
    rows = []
    for term in terms:
        stated = (cell.document.get("parameters") or {} for cell in cells)
        values = list(dict.fromkeys(str(each[term.name]) for each in stated if term.name in each))
        rows.append([tag("code", term.name), _meaning(term), shorten("; ".join(values), 80, placeholder=" …")])
    return table(["parameter", "meaning", "values"], rows, words=3)


def _meaning(term: Term) -> Html:
    return joined([tag("b", term.heading), term.meaning])
