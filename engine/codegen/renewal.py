"""Writes `renew`, which gives members their first tables: by `initial` as a run starts, and again on a `reset`."""

from collections.abc import Callable
from functools import partial
from math import prod

from attrs import evolve

from ..contracts.optional_methods import why_no_set_initial
from ..errors import ScenarioError
from ..expressions.lists import Member
from ..expressions.loops import for_each
from ..expressions.operators import finite, truth
from ..expressions.positions import value_at
from ..expressions.scope import Hypothesis, Scope
from ..expressions.syntax import Expression
from ..expressions.values import Scalar, Value, number
from ..expressions.writer import PluginMethod, Writer
from ..scenario.dependencies import dependencies_of
from ..scenario.resolved import LearnerAssignment, Variable
from .arrays import nested, positions
from .learner_layout import LearnerGroup
from .scenario_translator import ScenarioTranslator
from .variables import Context, Time


def write_renew(context: Context, groups: list[LearnerGroup]) -> str:
    """Returns the source of `renew`, which is called as each trial starts, once the states have their starts."""
    out = Writer(context.module)
    for position, group in enumerate(groups):
        assignment = group.assignment(context.scenario)
        resets = assignment.reset is not None and assignment.learns
        if group.tables.fields and (resets or assignment.initial):
            with out.section("" if resets else "w.trial == 0"):
                translator = ScenarioTranslator(context, Time.BEFORE, ahead=True, out=out)
                _Renewal(translator, group, assignment, position).write()
    return ScenarioTranslator(context, Time.BEFORE, out=out).source("renew(w, data, tables)")


class _Renewal:
    def __init__(
        self, translator: ScenarioTranslator, group: LearnerGroup, assignment: LearnerAssignment, position: int
    ) -> None:
        self.translator, self.out, self.group, self.assignment = translator, translator.out, group, assignment
        self.agent = translator.scenario.agents[group.agents[0]]
        self.tables = self.out.let(f"{group.name}_tables", f"tables[{position}]")

    def write(self) -> None:
        out, group, assignment = self.out, self.group, self.assignment
        with (
            self.translator.each(self.agent, just_one=group.team, unmatched_too=True) as me,
            out.only_if(self._holds(assignment.where, me) if assignment.where else ""),
        ):
            is_reset = "False"
            if assignment.reset and assignment.learns:  # in an experiment that only evaluates, every learner is frozen
                is_reset = out.let("is_reset", f"w.evaluate_every != 1 and {self._holds(assignment.reset, me)}")
                with out.only_if(is_reset), out.blaming(assignment.reset.path):
                    self._write_empty_tables(me)
            if assignment.initial and group.inherited:
                is_new = f"{is_reset} or (w.trial == 0 and not {group.inherited.at(me.index.code)})"
                with out.only_if(is_new), out.blaming(assignment.initial.path):
                    self._write_initial_values(assignment.initial, me)

    def _holds(self, rule: Expression, me: Member) -> str:
        return self.translator.rule(Scope.of(rule, me), partial(truth, self.out)).code

    def _for_each_observation(self, me: Member, write: Callable[[Scalar, str, str], None]) -> None:
        """Writes a loop over a member's rows. `write` is given the observation's number, the row and the lane."""
        out, observations = self.out, self.group.task.observations
        name = out.names.fresh("observation")
        with out.repeating(number(observations)), out.inside(f"for {name} in range({observations}):", loop=True):
            row = name if self.group.lanes > 1 else out.let("row", f"{me.index.code} * {observations} + {name}")
            write(Scalar(name, "int", 0, observations - 1), row, me.index.code if self.group.lanes > 1 else "0")

    def _write_empty_tables(self, me: Member) -> None:
        out, group = self.out, self.group

        def empty_row(_: Scalar, row: str, lane: str) -> None:
            for name, table in group.tables.fields.items():
                column = out.names.fresh("column")
                with out.inside(f"for {column} in range({table.shape[1]}):"):
                    out.assign(f"{self.tables}.{name}[{row}, {column}, {lane}]", group.first_rows[name].at(column))

        self._for_each_observation(me, empty_row)
        for agent, member in group.deciding_with(me.index.code, self.translator.scenario):
            if unchanged := self.translator.world.readouts.get((agent, "unchanged")):
                out.assign(unchanged.at(member), "0")

    def _write_initial_values(self, rule: Expression, me: Member) -> None:
        """Evaluates the rule for each action and each observation, as if the member met them."""
        out, group = self.out, self.group
        _check_can_set_initial(self.assignment, rule)
        method = PluginMethod("learner", self.agent.name, "set_initial", group.slot)
        set_initial = out.module.use_plugin(f"{group.name}_set_initial", method)
        reads = dependencies_of(rule.tree, self.translator.scenario)
        observed = [variable for variable, _ in group.sees if variable.name in reads.names]

        def value_of(action: Scalar, observation: Scalar) -> str:
            supposed: dict[tuple[str | None, str], Value] = {
                (self.agent.name, part): action for part in self.agent.parts
            }
            supposed |= {(each.owner, each.name): self._observed(each, observation) for each in observed}
            scope = evolve(Scope.of(rule, me), hypothesis=Hypothesis(supposed, me, in_draws_too=True), rare=True)
            scope = scope.binding({}, action).binding({}, observation)
            return out.let("initial", self.translator.rule(scope, partial(finite, out)).code)

        def write_action(_: Value, action: Scalar) -> None:
            same_in_every_row = None if observed or reads.random else value_of(action, number(0))

            def write_entry(observation: Scalar, row: str, lane: str) -> None:
                value = same_in_every_row or value_of(action, observation)
                out.line(f"{set_initial}({self.tables}, {row}, {lane}, {action.code}, {value})")

            self._for_each_observation(me, write_entry)

        for_each(out, positions(group.task.actions), write_action)

    def _observed(self, variable: Variable, observation: Scalar) -> Value:
        """Returns the value that a variable has in an observation, whose digits are the entries that are seen."""
        out, domain, seen = self.out, variable.domain, [each for each, _ in self.group.sees]
        assert domain
        later = prod(each.domain.size**each.entries for each in seen[seen.index(variable) + 1 :] if each.domain)
        strides = [later * domain.size**after for after in reversed(range(variable.entries))]

        def entry(at: Scalar) -> Value:
            stride = strides[at.constant] if at.known else out.module.table("strides", strides).at(at.code)
            position = out.let(variable.name, f"{observation.code} // {stride} % {domain.size}")
            return value_at(out, domain, Scalar(position, "int", 0, domain.size - 1), f"{variable.name}_values")

        return nested(out, variable.shape, number(0), entry)


def _check_can_set_initial(assignment: LearnerAssignment, rule: Expression) -> None:
    if assignment.learner.team:
        raise ScenarioError(rule.path, "a team's initial value is one number, so only parameters can be used here.")
    if reason := why_no_set_initial(type(assignment.learner)):
        raise ScenarioError(rule.path, f'"{assignment.use}" takes only a number here: {reason}.')
