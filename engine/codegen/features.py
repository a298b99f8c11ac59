"""Writes the lines that give a learner an observation, or the state, part by part."""

from ..expressions.lists import Member
from ..expressions.values import number
from .learner_layout import Inputs
from .scenario_translator import ScenarioTranslator


def write_coming(translator: ScenarioTranslator, inputs: Inputs, me: Member) -> None:
    """Copies what a member will choose on next out of the world's variables."""
    out, first = translator.out, 0
    for variable, member in inputs.seen:
        field, entry = translator.world.after(variable), out.names.fresh("entry")
        whose = member if member is not None else me.index.code if variable.owner else 0
        if variable.entries == 1:
            out.assign(inputs.coming.at(me.index.code, first), field.at(whose))
        else:
            with out.repeating(number(variable.entries)), out.inside(f"for {entry} in range({variable.entries}):"):
                stored = field.at(f"{whose} * {variable.entries} + {entry}")
                out.assign(inputs.coming.at(me.index.code, f"{first} + {entry}"), stored)
        first += variable.entries


def write_chosen_on(translator: ScenarioTranslator, inputs: Inputs, me: Member) -> None:
    """Keeps what a member chooses on, until it learns from that choice."""
    out, part = translator.out, translator.out.names.fresh("part")
    with out.inside(f"for {part} in range({inputs.coming.shape[1]}):"):
        out.assign(inputs.chosen_on.at(me.index.code, part), inputs.coming.at(me.index.code, part))
