"""Reads TOML that is still being typed, which a parser would refuse: its keys, and where the cursor is among them."""

import re
from contextlib import suppress
from typing import Any, Literal

import tomli
from attrs import Factory, define, frozen

from coordtui.engine.scenario import Document

Keys = tuple[str, ...]
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
    | (?P<opening>"{3}|'{3}) (?P<long>.*?) (?:(?P<closing>(?P=opening)) | (?=\n\[[a-z]) | \Z)
    | (?P<quote>["']) (?P<short>(?:\\[^\n]|[^\n])*?) (?:(?P<unquote>(?P=quote)) | (?=\n) | \Z)
    | (?P<word>[+-]?\d+\.\d[\w+-]*|[\w+-]+)
    | (?P<sign>.)""",
    re.VERBOSE | re.DOTALL,
)
_NEW_STATEMENT = re.compile(r"\[[A-Za-z]|[\w.\"'-]+ *=")
"""At the very start of a line, this ends any bracket that was left open."""


@frozen
class Place:
    """Where the cursor is."""

    kind: Literal["header", "key", "value", "string", "nowhere"]
    """A `value` is one without quotes. Nothing can be completed `nowhere`, such as in a comment."""
    path: Keys
    """The table that a key or a header would be in, or the key whose value this is."""
    typed: str = ""
    """The word, or the string, up to the cursor."""


@define
class _Bracket:
    sign: str
    path: Keys


@define
class _Scanner:
    document: Document = Factory(dict)
    table: Keys = ()
    brackets: list[_Bracket] = Factory(list)
    keys: Keys = ()
    """Those of the header or the dotted key that is being read."""
    state: Literal["header", "key", "value", "nowhere"] = "key"
    previous: str = ""

    @property
    def path(self) -> Keys:
        if self.state == "header":
            return self.keys
        return (*(self.brackets[-1].path if self.brackets else self.table), *self.keys)

    def take(self, token: re.Match[str]) -> None:
        if token["sign"] == "\n":
            self._end_line(bool(_NEW_STATEMENT.match(token.string, token.end())))
        elif token["sign"]:
            self._take_sign(token["sign"])
        elif not token["comment"]:
            text = token["word"] or token["short"] or token["long"] or ""
            if self.state in ("header", "key"):
                self.keys += (text,)
            elif self.state == "value":
                self._store(self.path, _bare_value(text) if token["word"] else text)
        if token[0].strip():
            self.previous = token[0]

    def _end_line(self, before_statement: bool) -> None:
        if before_statement or not self.brackets:
            self.brackets, self.keys, self.state = [], (), "key"

    def _take_sign(self, sign: str) -> None:
        match self.state, sign:
            case "key", "[" if not (self.brackets or self.keys):
                self.state = "header"
            case "header", "]":
                self.table, self.keys, self.state = self.keys, (), "nowhere"
                self._store(self.table, {})
            case "key", "=":
                self.state = "value"
                self._store(self.path, None)
            case "value", "{" | "[":
                self._store(self.path, {} if sign == "{" else [])
                self.brackets.append(_Bracket(sign, self.path))
                self._next_item()
            case _, "," if self.brackets:
                self._next_item()
            case _, "}" | "]" if self.brackets:
                self.brackets.pop()
                self.keys, self.state = (), "nowhere"

    def _next_item(self) -> None:
        self.keys, self.state = (), "key" if self.brackets[-1].sign == "{" else "value"

    def _store(self, path: Keys, value: Any) -> None:
        if not path:
            return
        table = self.document
        for key in path[:-1]:
            if not isinstance(table.get(key), dict):
                table[key] = {}
            table = table[key]
        if isinstance(table.get(path[-1]), list):
            table[path[-1]].append(value)
        elif table.get(path[-1]) is None:
            table[path[-1]] = value


def _bare_value(word: str) -> Any:
    with suppress(tomli.TOMLDecodeError):
        return tomli.loads(f"value = {word}")["value"]
    return word


def outline(text: str) -> Document:
    """Returns the tables of a text. Nested lists are flattened."""
    scanner = _Scanner()
    for token in _TOKEN.finditer(text):
        scanner.take(token)
    return scanner.document


def place_after(text: str) -> Place:
    """Returns where a cursor is that stands at the end of a text."""
    scanner, tokens = _Scanner(), list(_TOKEN.finditer(text))
    for token in tokens[:-1]:
        scanner.take(token)
    if not tokens:
        return Place("key", ())
    last = tokens[-1]
    if last["word"]:
        return Place(scanner.state, scanner.path, last["word"])
    is_open = (last["quote"] and not last["unquote"]) or (last["opening"] and not last["closing"])
    if is_open and scanner.state == "value":
        return Place("string", scanner.path, last["short"] or last["long"] or "")
    scanner.take(last)
    awaits_word = last["sign"] and (scanner.state == "value" or not scanner.keys or scanner.previous == ".")
    return Place(scanner.state if awaits_word else "nowhere", scanner.path)


def table_at(document: Document, *path: str) -> Document:
    """Returns the table at a path, which is empty if there is none."""
    for key in path:
        document = document[key] if isinstance(document.get(key), dict) else {}
    return document


def split_overlay(path: Keys) -> tuple[Keys, Keys]:
    """Returns the keys of the condition or phase that a path lies in, if any, and the rest of the path."""
    start = 0
    while len(path) >= start + 2 and path[start] in ("conditions", "phases"):
        start += 2
    return path[:start], path[start:]
