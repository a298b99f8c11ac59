"""The sliders and switches for the cell on screen, and the request that a move of one amounts to."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from coordtui.engine import Cell, InputError, KeyPath, Study
from coordtui.engine.scenario import key_path
from coordtui.tui.authoring.catalogue import Setting, settings_of

from . import stops
from .form import Form, FormField
from .overrides import value_at
from .request import Request, toml_key, typed

LARGEST = 1e100
ADDITION_WORDS = {"goal": "sees the goal", "sound": "hears a sound", "belief": "keeps a belief"}


@frozen
class Slider:
    """One value that can be changed beside the running world. A switch has the stops false and true."""

    field: FormField
    label: str
    stops: tuple[Any, ...]
    value: Any
    """One of the stops."""
    of_condition: bool = False
    """Whether conditions differ in it, so that a change is for the one on screen alone."""

    @property
    def key(self) -> str:
        return self.field.key

    @property
    def is_switch(self) -> bool:
        return isinstance(self.value, bool)

    def moved(self, value: Any, by: int) -> Any:
        """Returns the stop that is so many places from a value, or else the last on that side."""
        at = self.stops.index(value if value in self.stops else self.value)
        return self.stops[max(0, min(at + by, len(self.stops) - 1))]


class Sliders:
    """Those of the scenario's parameters, then of its learners' main settings, then of goal, sound and belief."""

    def __init__(self, request: Request, study: Study, cell: Cell) -> None:
        self.request, self.cell, self._form = request, cell, Form(request, study, cell)
        self._in_file, self._stated = study.files.merged(), cell.layers.merged()
        alike = (each for each in study.cells if (each.phase, each.swept) == (cell.phase, cell.swept))
        self._others = [each for each in alike if each is not cell]
        swept = {self._path(key) for key in cell.swept}
        found = {each.key: each for each in (*self._parameters(), *self._learners(), *self._additions())}
        self.all = [each for each in found.values() if self._path(each.key) not in swept and len(each.stops) > 1]
        self.all = [each for each in self.all if not each.field.on or self._can_be_switched_off(each)]

    def changed(self, values: Mapping[str, Any]) -> Request:
        """Returns the request with some sliders at new values, by key. A value may also be text that was typed."""
        moved = {each: values[each.key] for each in self.all if each.key in values}
        fields: dict[FormField, tuple[str, bool | None]] = {}
        for slider, value in moved.items():
            if slider.field.on is None:
                fields[slider.field] = value if isinstance(value, str) else typed(value), None
            else:
                fields[slider.field] = slider.field.text, value
        only = any(slider.of_condition and value != slider.value for slider, value in moved.items())
        filled = self._form.filled(fields, self._form.learner, only, "")
        return evolve(
            filled, sweep=self.request.sweep, conditions=filled.conditions if only else self.request.conditions
        )

    def _can_be_switched_off(self, switch: Slider) -> bool:
        """Returns whether the scenario loads without an addition. A rule or the view may need it."""
        request, condition = self.changed({switch.key: False}), self.cell.condition
        settings, conditions = request.settings | self.cell.swept, (condition,) if condition else ()
        try:
            evolve(request, settings=settings, sweep={}, conditions=conditions).load()
        except InputError:
            return False
        return True

    def _path(self, key: str) -> KeyPath:
        return ("parameters", key) if key in self.cell.scenario.parameters else key_path(key)

    def _differs(self, path: KeyPath) -> bool:
        """Returns whether another condition states something else at a key."""
        return any(value_at(each.layers.merged(), path) != value_at(self._stated, path) for each in self._others)

    def _parameters(self) -> Iterator[Slider]:
        """A list has no slider. Nor has a parameter that is worked out from others, unless it states a range."""
        for field in self._form.parameters():
            path, about = ("parameters", field.key), self.cell.metadata.parameter(field.key)
            stated, in_file = value_at(self._stated, path), value_at(self._in_file, path)
            value = self.cell.scenario.parameters[field.key]
            usual = in_file if _is_number(in_file) else value
            if field.choices or isinstance(value, bool):
                yield Slider(field, about.label, field.choices or (False, True), value, self._differs(path))
            elif _is_number(usual) and (about.range or _is_number(in_file) or _is_number(stated)):
                if about.range:
                    whole = isinstance(usual, int) and all(float(end).is_integer() for end in about.range)
                    numbers = stops.between(about.range[0], about.range[1], whole)
                else:
                    numbers = stops.around(usual)
                yield Slider(field, about.label, _with(numbers, in_file, stated), stated, self._differs(path))

    def _learners(self) -> Iterator[Slider]:
        """The main settings are those that go from 0 to 1, and any other number that is stated."""
        for agent in self.cell.scenario.agents.values():
            for assignment in (each for each in agent.learners if agent.parts and each.learns):
                settings = settings_of(type(assignment.learner))
                for setting in sorted(settings, key=lambda setting: (not _is_rate(setting), setting.name)):
                    path = assignment.paths.get(setting.name, (*assignment.path[:-1], setting.name))
                    if slider := self._setting(setting, path):
                        yield slider

    def _setting(self, setting: Setting, path: KeyPath) -> Slider | None:
        """Returns the slider of a learner's setting, if it has one."""
        stated, in_file = value_at(self._stated, path), value_at(self._in_file, path)
        value = setting.default if stated is None or stated is False else stated
        if not all(isinstance(key, str) for key in path) or not (_is_number(value) or isinstance(value, str)):
            return None
        if value in self.cell.scenario.parameters:  # the parameter has the slider
            return None
        usual = in_file if _is_number(in_file) else stated
        numbers: list[stops.Number] = list(stops.RATES)
        if not _is_rate(setting):
            if not _is_number(usual):
                return None
            numbers = stops.around(usual)
        label = " ".join([*map(str, path[1:-2][-1:]), setting.name])  # with its agent or group, if it has one
        field = FormField(toml_key(*path), label, typed(value), meaning=setting.description)
        others = (each for cell in self._others for agent in cell.scenario.agents.values() for each in agent.learners)
        lacked = any(each.path[:-1] == path[:-1] and not hasattr(each.learner, setting.name) for each in others)
        return Slider(field, label, _with(numbers, in_file, value), value, lacked or self._differs(path))

    def _additions(self) -> Iterator[Slider]:
        """An addition has a switch if the scenario has it anywhere, or if it needs nothing more to be said."""
        agents = [agent for agent in self.cell.scenario.agents.values() if agent.parts]
        tables = [self._stated, self._in_file, *(self._in_file.get("conditions") or {}).values()]
        could_add = {
            "goal": "goal" in self.cell.scenario.states,
            "sound": len(agents) == 2 and all(agent.members == 1 for agent in agents),
        }
        for agent in agents:
            for field in self._form.additions(agent.name):
                name = field.key.rpartition(".")[2]
                if could_add.get(name) or any(value_at(each, ("observations", agent.name, name)) for each in tables):
                    label = f"{agent.name} {ADDITION_WORDS[name]}"
                    yield Slider(field, label, (False, True), bool(field.on), of_condition=bool(self._others))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < LARGEST


def _is_rate(setting: Setting) -> bool:
    return setting.limits is not None and (setting.limits.low, setting.limits.high) == (0, 1)


def _with(numbers: Sequence[stops.Number], *values: Any) -> tuple[Any, ...]:
    """Returns stops that include some values. An expression, such as a schedule, comes before the numbers."""
    expressions = dict.fromkeys(value for value in values if isinstance(value, str))
    return (*expressions, *sorted({value for value in values if type(value) in (int, float)}.union(numbers)))
