"""What each parameter is declared to be. An overlay changes a parameter's value, and not its kind or its choices."""

import re
from contextlib import suppress
from typing import Any

from attrs import frozen

from ..errors import InputError, KeyPath, ScenarioError, suggest
from ..expressions.constants import Constants
from . import model, values
from .comparisons import compared_words, near_miss
from .layers import RULE_TABLES, Document, Layer, Layers, quoted_in, texts
from .reading import Reader


@frozen
class Declaration:
    name: str
    example: Any
    """The value that it was declared with, worked out, which shows its kind. None if that cannot be told."""
    choices: list[str] | None
    last: Layer
    """The layer that gives its value."""
    changed: bool
    """Whether that is another value than the one it was declared with."""

    def read(self, given: Any) -> Any:
        """Returns a value from an overlay, as the kind of thing that this parameter is."""
        try:
            return values.read_like(given, self.example)
        except InputError as error:
            raise ScenarioError(("parameters", self.name), str(error)) from None


def declarations(layers: Layers, constants: Constants, reader: Reader) -> dict[str, Declaration]:
    """Returns every parameter's declaration. The first layer that gives it a value declares its kind."""
    stated: dict[str, list[tuple[Layer, Any]]] = {}
    for layer in layers.layers:
        for name, value in layer.parameters.items():
            stated.setdefault(name, []).append((layer, value))
    found = {}
    for name, table in (layers.table("parameters") or {}).items():
        choices = None
        if isinstance(table, dict):
            choices = reader.table(model.Parameter, table, ("parameters", name)).choices
            if name not in stated:
                raise ScenarioError(("parameters", name), '"value" is missing.')
        example = _example(constants, name, stated[name])
        if choices is not None:
            choices = _with_later_words(name, choices, layers)
            example = example if isinstance(example, list) and texts(example) else ""
        found[name] = Declaration(name, example, choices, stated[name][-1][0], len(stated[name]) > 1)
    return found


def _example(constants: Constants, name: str, stated: list[tuple[Layer, Any]]) -> Any:
    """Returns the value that shows a parameter's kind: its first, unless later rules come with another kind."""
    example = _worked_out(constants, name, stated[0][1])
    for layer, value in stated[1:]:
        if name in layer.names_in_rules and not isinstance(value, bool):
            later = _worked_out(constants, name, value)
            if not _is_like(later, example) and not _spells(value, example):
                example = later
    return example


def _worked_out(constants: Constants, name: str, value: Any) -> Any:
    """Returns a parameter's value with its expressions evaluated, or None if one of them fails."""
    with suppress(ScenarioError):
        return constants.worked_out(value, ("parameters", name))
    return None


def _spells(value: Any, example: Any) -> bool:
    """Whether text is only another spelling of the example's kind, as "010" is of a number."""
    with suppress(InputError):
        return isinstance(value, str) and not isinstance(values.read_like(value, example), str)
    return False


def _with_later_words(name: str, choices: list[str], layers: Layers) -> list[str]:
    """Returns the choices, and any word that the rules of a later overlay compare the parameter with."""
    later: set[str] = set()
    for layer in reversed(layers.layers):
        table = layer.document.get("parameters")
        if isinstance(table, dict) and isinstance(table.get(name), dict) and "choices" in table[name]:
            break
        later |= quoted_in([layer.document.get(key) for key in RULE_TABLES]) - set(choices)
    return [*choices, *sorted(later & set(compared_words(layers.merged()).get(name, ())))] if later else choices


def corrections(declared: dict[str, Declaration], constants: Constants) -> list[Layer]:
    """Returns a layer for each changed parameter whose value is not yet in the usual spelling."""
    found = []
    for name, declaration in declared.items():
        if declaration.changed or declaration.choices is not None:
            last = declaration.last
            given = last.parameters[name]
            value = declaration.read(given)
            if isinstance(declaration.example, str) and _would_be_misread(declaration, value, constants):
                value = repr(value)
            elif isinstance(value, str) and isinstance(values.item_of(declaration.example), str):
                value = _list_of_words(declaration, value, constants)
            if values.canonical(value) != values.canonical(given):
                found.append(Layer({"parameters": {name: value}}, last.source, last.prefix))
    return found


def _would_be_misread(declaration: Declaration, word: str, constants: Constants) -> bool:
    """Whether a word such as `3` or `1-2` would be taken for an expression, though it is none that gives a word."""
    if word == declaration.name or quoted_in(word) or not constants.is_expression(word):
        return False
    return word in (declaration.choices or ()) or not isinstance(_worked_out(constants, declaration.name, word), str)


def _list_of_words(declaration: Declaration, text: str, constants: Constants) -> Any:
    """Reads a list of words that have no quotes: `[left, right]`, or `left,right`."""
    if constants.is_expression(text) or "(" in text or not re.fullmatch(r"\[.*\]|.*,.*", text):
        return text
    return declaration.read(values.parse_values(text.removeprefix("[").removesuffix("]")))


def check_kinds(declared: dict[str, Declaration], constants: Constants) -> None:
    """Refuses text that an overlay gave, unless it works out to the parameter's kind."""
    changed = [each for each in declared.values() if each.changed and each.example is not None]
    for each in sorted(changed, key=lambda each: constants.is_expression(str(each.last.parameters[each.name]))):
        path, given = ("parameters", each.name), each.last.parameters[each.name]
        value = constants.parameter(each.name)
        if _is_like(value, each.example) and not (isinstance(value, str) and quoted_in(value)):
            continue
        kind, why = values.kind_of(each.example), ""
        if isinstance(given, list):
            raise ScenarioError(path, f"expected a list of items such as {values.shown(each.example[0])}.")
        if re.fullmatch(r"[-+]?[\d.]+(,[\d.]+)+", given):
            why = " Write a decimal point, and no comma: 0.5 or 1000. For several values, use a sweep."
        elif isinstance(value, str):
            try:
                constants.evaluate(given, path)
            except ScenarioError as error:
                why = f" {error.reason[:1].upper()}{error.reason[1:]}"
        raise ScenarioError(path, f"expected {kind}, found {values.shown(given)}.{why}")


def _is_like(value: Any, example: Any) -> bool:
    """Whether a value that is worked out is of the example's kind."""
    kind, wanted = values.kind_of(value), values.kind_of(example)
    if kind == wanted == "a list":
        item = values.item_of(example)
        return item is None or all(_is_like(each, item) for each in value)
    if {kind, wanted} == {"a number", "true or false"}:
        return value in (0, 1)
    return kind == wanted


def check_words(declared: dict[str, Declaration], parameters: Document, document: Document) -> None:
    """Refuses a word that is not among its parameter's choices, or that just misses one that rules compare it with."""
    of_words = {name: words for name in declared if (words := texts(parameters[name]))}
    compared = compared_words(document) if of_words else {}
    for name, words in of_words.items():
        if (choices := declared[name].choices) is not None:
            _check_choices(name, words, choices, compared.get(name, {}))
        elif declared[name].changed or declared[name].last.source.text:  # stored results keep no choices
            _check_spelling(declared[name], words, set(compared.get(name, ())), document)


def _check_choices(name: str, words: list[str], choices: list[str], compared: dict[str, KeyPath]) -> None:
    for word in words:
        if word not in choices:
            raise ScenarioError(("parameters", name), f'unknown choice "{word}".{suggest(word, choices)}')
    for word, rule in compared.items():
        if word not in choices and (near := near_miss(word, set(choices) - set(compared))):
            raise ScenarioError(rule, f'{name} can never be "{word}". Did you mean "{near}"?', word)


def _check_spelling(declaration: Declaration, words: list[str], compared: set[str], document: Document) -> None:
    name, unmatched = declaration.name, compared - set(words)
    for word in sorted(set(words) - compared):
        if declaration.changed and compared and (not word or "," in word):
            reason = f'expected one word, found "{word}". For several, use a sweep.'
            raise ScenarioError(("parameters", name), reason)
        if (near := near_miss(word, unmatched)) and not _is_in_a_domain(word, document):
            reason = f'no rule compares {name} with "{word}". Did you mean "{near}"?'
            advice = f'If "{word}" is meant, declare it: {name} = {{ value = …, choices = ["{word}", "{near}"] }}.'
            raise ScenarioError(("parameters", name), f"{reason} {advice}")


def _is_in_a_domain(word: str, document: Document) -> bool:
    return word in texts([document.get(key) for key in ("states", "agents", "observations")])
