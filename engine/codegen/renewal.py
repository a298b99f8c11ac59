"""Writes `renew`, which gives members their first tables, as a run starts and on a `reset`, and begins their trial."""

from collections.abc import Callable
from functools import partial
from math import prod

from attrs import evolve

from ..contracts.optional_methods import has_own, why_no_set_initial
from ..errors import ScenarioError
from ..expressions.lists import Member
from ..expressions.loops import for_each
from ..expressions.operators import finite, truth
from ..expressions.positions import value_at
from ..expressions.scope import Hypothesis, Scope
from ..expressions.syntax import Expression
from ..expressions.values import Scalar, Value, number
from ..expressions.writer import Writer
from ..scenario.dependencies import dependencies_of
from ..scenario.resolved import LearnerAssignment, Variable
from .arrays import nested, positions
from .learner_calls import LearnerCalls
from .learner_layout import LearnerGroup
from .scenario_translator import ScenarioTranslator
from .variables import Context, Time


def write_renew(context: Context, groups: list[LearnerGroup]) -> str:
    """Returns the source of `renew`, which is called as each trial starts, once the states have their starts."""
    out = Writer(context.module)
    coming_step = partial(ScenarioTranslator, context, Time.BEFORE, ahead=True, out=out)
    for position, group in enumerate(groups):
        assignment = group.assignment(context.scenario)
        resets = assignment.reset is not None and assignment.learns
        if (resets and (group.tables or group.arrays)) or group.filled:
            with out.section("" if resets else "w.trial == 0"):
                _Renewal(LearnerCalls(coming_step(), group, position)).write()
        if has_own(assignment.learner, "begin_trial"):
            with out.section(""):
                LearnerCalls(coming_step(), group, position).write_begin_trial()
    return ScenarioTranslator(context, Time.BEFORE, out=out).source("renew(w, data, tables)")


class _Renewal:
    def __init__(self, calls: LearnerCalls) -> None:
        self.calls, self.translator, self.out, self.tables = calls, calls.translator, calls.out, calls.tables
        self.group, self.assignment, self.agent = calls.group, calls.assignment, calls.agent

    def write(self) -> None:
        """Tables that are shared are emptied once, if `reset` holds for any member."""
        out, group, assignment = self.out, self.group, self.assignment
        resets = assignment.reset if assignment.learns else None
        was_reset = out.let("was_reset", "False") if resets and group.task.shared else ""
        with (
            self.translator.each(self.agent, just_one=group.team, unmatched_too=True) as me,
            out.only_if(self._holds(assignment.where, me) if assignment.where else ""),
        ):
            filled = group.filled.at(self.calls.owner(me)) if group.filled else ""
            if resets:  # in an experiment that only evaluates, every learner is frozen
                test = f"w.evaluate_every != 1 and {self._holds(resets, me)}"
                with out.only_if(f"{test} and not {was_reset}" if was_reset else test), out.blaming(resets.path):
                    self._write_empty_tables(me)
                    if was_reset:
                        out.assign(was_reset, "True")
                    if filled:
                        out.assign(filled, "False")
            if filled:
                with out.only_if(f"not {filled}"):
                    out.assign(filled, "True")
                    self.calls.write_initialise(me)
                    if assignment.initial:
                        with out.blaming(assignment.initial.path):
                            self._write_initial_values(assignment.initial, me)
        self.calls.write_shared_policy_changed()

    def _holds(self, rule: Expression, me: Member) -> str:
        return self.translator.rule(Scope.of(rule, me), partial(truth, self.out)).code

    def _for_each_observation(self, me: Member, write: Callable[[Scalar, str, str], None]) -> None:
        """Writes a loop over a member's rows. `write` is given the observation's number, the row and the lane."""
        out, observations = self.out, self.group.rows_each
        name = out.names.fresh("observation")
        with out.repeating(number(observations)), out.inside(f"for {name} in range({observations}):", loop=True):
            write(Scalar(name, "int", 0, observations - 1), *self.calls.place(me, name))

    def _write_empty_tables(self, me: Member) -> None:
        out, group = self.out, self.group

        def empty_row(_: Scalar, row: str, lane: str) -> None:
            for name, table in (group.tables | group.notes).items():
                column = out.names.fresh("column")
                with out.inside(f"for {column} in range({table.shape[1]}):"):
                    out.assign(f"{self.tables}.{name}[{row}, {column}, {lane}]", group.first_values[name].at(column))

        if group.tables:
            self._for_each_observation(me, empty_row)
        for name, (_, array) in group.arrays.items():
            if group.task.owners == 1:
                out.assign(f"{self.tables}.{name}[:]", str(group.first_values.get(name)))
            elif array.per != "population":
                out.assign(f"{self.tables}.{name}[{me.index.code}]", str(group.first_values.get(name)))
        self.calls.write_policy_changed(me)

    def _write_initial_values(self, rule: Expression, me: Member) -> None:
        """Evaluates the rule for each action and each observation, as if the member met them."""
        out, group = self.out, self.group
        _check_can_set_initial(self.assignment, rule)
        set_initial = out.module.use_plugin(f"{group.name}_set_initial", group.method("set_initial"))
        reads = dependencies_of(rule.tree, self.translator.scenario)
        observed = [variable for variable, _ in group.sees if variable.name in reads.names]
        if observed and not group.numbered:
            raise ScenarioError(rule.path, "there are too many observations to give each a first value.")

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
