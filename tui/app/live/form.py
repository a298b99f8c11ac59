"""The settings of a scenario as a form. What is changed in it becomes `--set` options, so it can be repeated."""

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve, frozen

from coordtui.engine import Cell, InputError, KeyPath, Study, registry
from coordtui.engine.scenario import (
    DEFAULT_LEARNER,
    Resolver,
    axis_keys,
    key_path,
    overlay_names,
    parse_sweep,
    parse_value,
)
from coordtui.tui.authoring.catalogue import describe, settings_of
from coordtui.tui.explaining.glossary import Term

from .overrides import against_conditions
from .request import Request, listed, toml_key, typed

LONGEST_VALUE = 400
SHARED_BY_PHASES = ("experiment.runs", "experiment.seed")
EXPERIMENT = {
    "runs": "How often the whole of learning is repeated, from scratch. More runs give narrower intervals.",
    "trials": "How many trials the learners get in each run.",
    "max_steps": "A trial that is not done after this many steps is cut off.",
    "seed": "Decides every random draw. The same seed gives the same numbers.",
}
SHARED = "Whether the members of an agent use one set of tables, so that each learns from what all meet."
SWEEP = "Runs each value of a field, as in alpha=0.1,0.5 or use=q,lenient. For two fields, put ; between them."
ONLY = "Runs only this condition. Otherwise every change applies to all of them."
ADDITIONS = {
    "goal": "Whether the agent sees the goal.",
    "sound": "Whether it hears a sound that another agent chooses. What the sounds mean must be learned.",
    "belief": "Whether it keeps a belief about a hidden state, by Bayes' rule, and sees that.",
}


@frozen
class FormField:
    key: str
    label: str
    text: str
    hint: str = ""
    on: bool | None = None
    """For an addition or a switch, whether it is on. A switch has no text."""
    choices: tuple[str, ...] = ()
    """For a parameter that declares them, the words to choose from."""
    meaning: str = ""
    """What to tell the user while it has the focus."""

    @property
    def is_switch(self) -> bool:
        return self.on is not None and not self.text


class Form:
    def __init__(self, request: Request, study: Study, cell: Cell) -> None:
        self.request, self.study, self.cell, self._stated = request, study, cell, cell.layers.merged()
        self.learner: str = self._table("learner").get("use") or DEFAULT_LEARNER
        self.learners = sorted({self.learner, *(plugin.name for plugin in registry.plugins("learner"))})

    def _table(self, *path: str, within: Mapping[str, Any] | None = None) -> Mapping[str, Any]:
        table = self._stated if within is None else within
        for key in path:
            table = table.get(key) or {}
        return table

    def parameters(self) -> list[FormField]:
        declared, fields = Resolver(self.cell.layers).declared, []
        for name, value in self._table("parameters").items():
            choices, word = declared[name].choices or [], self.cell.scenario.parameters[name]
            term = Term(name, self.cell.metadata.parameter(name))
            label, meaning = term.about.label, f"{term.meaning} {term.usual_values}".strip()
            if isinstance(word, str) and word in choices:
                fields.append(FormField(name, label, word, choices=tuple(choices), meaning=meaning))
            elif isinstance(value, int | float | str | list) and len(str(value)) < LONGEST_VALUE:
                fields.append(FormField(name, label, typed(value), meaning=meaning))
        return fields

    def experiment(self) -> list[FormField]:
        runs = self.cell.line[0].scenario.experiment.runs  # cross-play has more
        experiment = evolve(self.cell.scenario.experiment, runs=runs)
        return [
            FormField(f"experiment.{key}", key, str(getattr(experiment, key)), meaning=meaning)
            for key, meaning in EXPERIMENT.items()
        ]

    @property
    def has_learner(self) -> bool:
        """Whether any agent has actions to learn."""
        return any(agent.parts for agent in self.cell.scenario.agents.values())

    @property
    def conditions_choose_learners(self) -> bool:
        return bool(against_conditions(Request(settings={"learner.use": self.learner}), self.study))

    def about_learner(self, learner: str) -> str:
        """Returns what a learner does, or else why it cannot be used."""
        described = describe(registry.find("learner", learner))
        return described.summary or described.fault

    def settings(self, learner: str) -> list[FormField]:
        """Those that the scenario states come first."""
        stated, fields = self._table("learner"), []
        for setting in settings_of(registry.find("learner", learner).load()):
            text = "" if stated.get(setting.name, False) is False else typed(stated[setting.name])
            hint = "required" if setting.required else "none" if setting.default is None else setting.default
            fields.append(
                FormField(f"learner.{setting.name}", setting.name, text, str(hint), meaning=setting.description)
            )
        if self.cell.phase and all(field.label != "learns" for field in fields):
            fields.append(FormField("learner.learns", "learns", typed(stated.get("learns", True))))
        return [*self._sharing(), *sorted(fields, key=lambda field: not field.text)]

    def _sharing(self) -> list[FormField]:
        """Returns the field for `shared`, if there is a population to share. An expression stays text."""
        stated = self._table("learner").get("shared", False)
        if not (stated or any(agent.parts and agent.members > 1 for agent in self.cell.scenario.agents.values())):
            return []
        if isinstance(stated, bool):
            return [FormField("learner.shared", "shared", "", on=stated, meaning=SHARED)]
        return [FormField("learner.shared", "shared", typed(stated), meaning=SHARED)]

    def is_of_phase(self, key: str) -> bool:
        """Whether a change to a key is for the phase on screen alone, as it is if that phase states the key."""
        path = self._path(key)
        phases = (layer for layer in self.cell.layers.layers if "phases" in layer.prefix[::2])
        always = key in ("experiment.trials", "learner.learns")
        return self.cell.phase is not None and (always or any(layer.depth(path) == len(path) for layer in phases))

    def _path(self, key: str) -> KeyPath:
        return ("parameters", key) if key in self.cell.scenario.parameters else key_path(key)

    def _key(self, key: str, only_phase: bool) -> str:
        """Returns the key to set for a change in the form."""
        if not (self.cell.phase and (only_phase or self.is_of_phase(key))) or key in SHARED_BY_PHASES:
            return key
        return toml_key("phases", self.cell.phase, *(["trials"] if key == "experiment.trials" else self._path(key)))

    def additions(self, agent: str) -> list[FormField]:
        fields = []
        for name, meaning in ADDITIONS.items():
            key, value = f"observations.{agent}.{name}", self._table("observations", agent).get(name)
            if offered := value or self._table("observations", agent, within=self._donor(agent, name)).get(name):
                fields.append(FormField(key, name, typed(offered), on=bool(value), meaning=meaning))
            elif offered := self._suggestion(agent, name):
                fields.append(FormField(key, name, typed(offered), on=False, meaning=meaning))
        return fields

    def _donor(self, agent: str, name: str) -> Mapping[str, Any]:
        """Returns what shows how an addition is set up: this condition, the file, or else the first that has it."""
        file = self.study.files.merged()
        own = self._table("conditions", self.cell.condition or "", within=file)
        stated = (own, file, *(self._table("conditions", each, within=file) for each in self.conditions))
        return next((table for table in stated if self._table("observations", agent, name, within=table)), {})

    def _suggestion(self, agent: str, name: str) -> Any:
        scenario = self.cell.scenario
        if name == "sound":
            others = [other for other in scenario.agents.values() if other.name != agent] or [scenario.agents[agent]]
            speaker = others[0]
            return {"speaker": f"{speaker.name}[0]" if speaker.members > 4 else speaker.name, "symbols": 2}
        fixed = [key for key, state in scenario.states.items() if state.domain and not state.next]
        about = "goal" if "goal" in scenario.states else next(iter(fixed), None)
        if name == "goal":
            return about == "goal" or about
        return about and {"about": about, "likelihood": ""}

    @property
    def conditions(self) -> list[str]:
        return overlay_names(self.study.files, "conditions")

    def filled(
        self,
        fields: Mapping[FormField, tuple[str, bool | None]],
        learner: str,
        only: bool,
        sweep: str,
        only_phase: bool = False,
    ) -> Request:
        """`fields` gives the text of each, and its switch. With `only`, the other conditions are left out.

        With `only_phase`, the changes are for the phase on screen alone.
        """
        settings = dict(self.request.settings)
        if learner != self.learner:
            use = self._key("learner.use", only_phase)
            table = use.removesuffix("use")
            kept = {table + field.key.removeprefix("learner.") for field in fields}
            settings = {k: v for k, v in settings.items() if k in kept or not k.startswith(table)}
            settings[use] = learner
        for field, (text, on) in fields.items():
            if on is not field.on or (on is not False and text.strip() != field.text.strip()):
                key = self._key(field.key, only_phase)
                settings.pop(key, None)  # so that it comes after any other spelling of its key
                settings[key] = self._value(field, text) if on is not False else False
            if on is not field.on and field.label == "belief":
                reward = self._reward_for_belief(field.key.split(".")[1], bool(on))
                settings |= {self._key(key, only_phase): value for key, value in reward.items()}
        conditions = self.request.conditions if len(self.request.conditions) > 1 else ()
        conditions = (self.cell.condition,) if only and self.cell.condition else conditions
        axes = [axis for axis in sweep.split(";") if axis.strip()]
        return evolve(self.request, settings=settings, conditions=conditions, sweep=self._by_keys(axes, fields))

    def _by_keys(self, axes: list[str], fields: Iterable[FormField]) -> dict[str, list[Any]]:
        """Returns a sweep in which a field may go by its label. A parameter's own name comes before any label."""
        keys = {field.label.casefold(): field.key for field in fields if field.on is None} | {"use": "learner.use"}
        sweep: dict[str, list[Any]] = {}
        for axis, values in parse_sweep(axes, "the sweep").items():
            names = axis_keys(axis)
            found = [
                name if name in self.cell.scenario.parameters else keys.get(name.casefold(), name) for name in names
            ]
            sweep.setdefault(axis if found == names else ",".join(found), []).extend(values)
        return sweep

    def _value(self, field: FormField, text: str) -> Any:
        """An empty field removes a setting, but a parameter must have a value."""
        if field.is_switch:
            return True
        if not text.strip() and field.key in self.cell.scenario.parameters:
            raise InputError(f"{field.key} needs a value.")
        if field.choices:
            return text
        return parse_value(text) if text.strip() else False

    def _reward_for_belief(self, agent: str, on: bool) -> dict[str, Any]:
        """A reward that says `expected(…)` comes and goes with the belief."""
        with_it = self._table("reward", within=self._donor(agent, "belief") if on else None).get(agent)
        if "expected(" not in str(with_it):
            return {}
        without = self._table("reward", within=self.study.files.merged()).get(agent, False)
        return {f"reward.{agent}": with_it if on else without}

    @property
    def sweep(self) -> str:
        return "; ".join(f"{key}={listed(values)}" for key, values in self.request.sweep.items())
