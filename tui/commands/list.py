"""Lists the scenarios that coordtui and the installed packages ship."""

from argparse import ArgumentParser, Namespace

from coordtui.engine import InputError
from coordtui.engine.scenario import built_in, read_layer, with_ancestors

from . import printing


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def main(given: Namespace) -> None:
    table = printing.table("name", "title", "description")
    table.columns[0].no_wrap = True
    for name, path in built_in().items():
        try:
            document = with_ancestors(read_layer(path)).merged()
        except InputError as error:  # one package's fault hides no other scenario
            document = {"title": "BROKEN", "description": error}
        table.add_row(name, str(document.get("title", "")), str(document.get("description", "")))
    printing.show(table)
