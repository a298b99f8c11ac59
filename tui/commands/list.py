"""Lists the scenarios that coordtui and the installed packages ship."""

from argparse import ArgumentParser, Namespace

from coordtui.engine.errors import InputError
from coordtui.engine.scenario import files

from . import printing


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def main(given: Namespace) -> None:
    table = printing.table("name", "title", "description")
    table.columns[0].no_wrap = True
    for name, path in files.built_in().items():
        try:
            document = files.with_ancestors(files.read(path)).merged()
        except InputError as error:  # one package's fault hides no other scenario
            document = {"title": "BROKEN", "description": error}
        table.add_row(name, str(document.get("title", "")), str(document.get("description", "")))
    printing.show(table)
