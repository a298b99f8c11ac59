"""The keys and the values that the schema allows at a place, each with its description."""

from collections.abc import Iterator

from coordtui.engine.scenario import DEFAULT_LEARNER, Document

from ..schema import Schema
from .outline import Keys, split_overlay, table_at

Meanings = dict[str, str]
"""Words that could be typed, and what each means."""


class SchemaReader:
    """Follows paths through the schema. `document` tells it which plugin each table uses."""

    def __init__(self, schema: Schema, document: Document) -> None:
        self._schema, self._document = schema, document

    def keys(self, path: Keys, tables_only: bool = False) -> Meanings:
        """Returns the keys of the table at a path, without those that the user names."""
        names = dict.fromkeys(key for shape in self._shapes(path) for key in shape.get("properties", {}))
        return {key: self.meaning((*path, key)) for key in names if not tables_only or self.is_table((*path, key))}

    def is_table(self, path: Keys) -> bool:
        return "object" in self._types(path)

    def meaning(self, path: Keys) -> str:
        """Returns a key's description, and its default."""
        shapes = self._shapes(path)
        described = next((shape for shape in shapes if shape.get("description")), {})
        words: str = described.get("description", "").replace("`", "")
        default = described.get("default", "")
        if default == "" or isinstance(default, bool):
            return words
        return f"{words.rstrip('.')}. Default: {default}."

    def words(self, path: Keys) -> Meanings:
        """Returns the words among which a key's value is chosen."""
        return {
            word: shape.get("description", "")
            for shape in self._shapes(path)
            for word in (*shape.get("enum", ()), *shape.get("examples", ()))
            if isinstance(word, str)
        }

    def _types(self, path: Keys) -> set[str]:
        stated = [shape.get("type", []) for shape in self._shapes(path)]
        return {name for types in stated for name in ([types] if isinstance(types, str) else types)}

    def _shapes(self, path: Keys) -> list[Schema]:
        """Returns every shape that the value at a path could have."""
        shapes = [self._schema]
        for depth, key in enumerate(path):
            if key == "use":  # any plugin may take the place of the one that is named
                shapes = list(self._alternatives(shapes, None))
            else:
                shapes = list(self._alternatives(shapes, self._plugin(path[:depth])))
            inside = (shape.get("properties", {}).get(key, shape.get("additionalProperties")) for shape in shapes)
            shapes = [shape for shape in inside if isinstance(shape, dict)]
        return list(self._alternatives(shapes, self._plugin(path)))

    def _alternatives(self, shapes: list[Schema], plugin: str | None) -> Iterator[Schema]:
        for shape in shapes:
            cases = [case for case in shape.get("allOf", ()) if plugin in case["if"]["properties"]["use"]["enum"]]
            if cases:
                yield cases[0]["then"]
                continue
            yield shape
            others = [*shape.get("anyOf", ()), *(shape[key] for key in ("then", "else") if key in shape)]
            if "$ref" in shape:
                others.append(self._schema["definitions"][shape["$ref"].rpartition("/")[2]])
            yield from self._alternatives(others, plugin)

    def _plugin(self, path: Keys) -> str | None:
        """Returns the `use` of a table. A learner without one takes its agent's, or else the scenario's."""
        path = split_overlay(path)[1]
        use = table_at(self._document, *path).get("use")
        if not use and path[-1:] == ("learner",):
            around = (table_at(self._document, *path[:depth], "learner").get("use") for depth in (2, 0))
            use = next(filter(None, around), DEFAULT_LEARNER)
        return use if isinstance(use, str) else None
