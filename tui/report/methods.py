"""States how the numbers were made, in words that can go into a paper's methods."""

from collections.abc import Iterable
from typing import Any

import tomlkit

from coordtui.engine.evidence.curves import STRETCHES
from coordtui.engine.running.results import Results
from coordtui.engine.scenario.study import Study

from .markup import Html, folded, joined, paragraphs, tag

STATISTICS = f"""\
The run is the unit of analysis. An interval for a mean is Student's, and one for a median lies between two order \
statistics. Where all runs agree, at least six are needed for an interval. Runs in which a metric has no finite value \
are left out of it. "Truncated" is the share of the final trials that were cut short, as by the cap on steps; they \
count in every metric as they stand.

A curve has at most 100 points. Each is the mean of a stretch of trials, taken within each run and placed at the \
stretch's last trial. Its band holds for each point alone.

Run k has the same random streams in every cell, so differences are paired by run. The intervals in a table of \
differences hold jointly (Bonferroni), its p values are those of paired t tests with Holm's correction, and the effect \
size is Cohen's d_z. A run reaches a threshold when the mean of one of {STRETCHES} equal stretches of its curve does."""

CLAIMS = """\
A claim holds if the interval of each of its comparisons lies where it says, and fails if any lies wholly elsewhere. \
Otherwise it is undecided. The intervals within a claim hold jointly at 95% (Bonferroni); there is no correction \
across claims. The lowest or highest point of a curve is located on one half of the runs and read on the other."""

REFERENCE = """\
The optimum is the highest expected return of any team whose members act on their own observations and histories. \
Where it was not found in time, an upper bound is drawn."""


def experiment(results: Results, study: Study | None) -> Html:
    """What was run. Without the study, only what the results themselves tell."""
    cells = f"{len(results.cells):,} cells, each of " if len(results.cells) > 1 else ""
    text = f"{cells}{_span(len(cell.final(cell.metrics[0])) for cell in results.cells)} runs"
    ending = f" {results.agent_steps:,} agent-steps in all. The digest of the numbers is {results.digest}."
    if study is None:
        return paragraphs(f"{text}.{ending}")
    each = [cell.scenario.experiment for cell in study.cells]
    text += f" of {_span(e.trials for e in each)} trials, from seed {_span(e.seed for e in each)}."
    text += f" A trial lasts at most {_span(e.max_steps for e in each)} steps."
    if every := [e.evaluate_every for e in each if e.evaluate_every]:
        text += f" One trial in {_span(every)} is greedy and learns nothing, and only those are reported."
    text += f" A run's final value is the mean of its last {_span(e.final_trials for e in each)} reported trials,"
    text += " or a metric's last window."
    learners = {a.use for cell in study.cells for agent in cell.scenario.agents.values() for a in agent.learners}
    text += f" Learner{'s' * (len(learners) > 1)}: {', '.join(sorted(learners))}."
    return joined([paragraphs(text + ending), folded("The scenario", tag("pre", _toml(study)))])


def _span(values: Iterable[int]) -> str:
    ordered = sorted(values)
    return f"{ordered[0]:,}" + f" to {ordered[-1]:,}" * (ordered[0] != ordered[-1])


def _toml(study: Study) -> str:
    """The files, and what the command line changed in every cell."""
    document: dict[str, Any] = study.files.over(
        *(layer for layer in study.cells[0].layers.layers if layer.source.name.startswith("--set"))
    ).merged()
    return tomlkit.dumps({k: v for k, v in document.items() if k not in ("claims", "replication", "view", "extends")})
