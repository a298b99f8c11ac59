"""Lists the built-in scenarios."""

from argparse import ArgumentParser, Namespace

from coordtui.engine.scenario import files

from . import printing


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def main(given: Namespace) -> None:
    table = printing.table("name", "title", "description")
    table.columns[0].no_wrap = True
    for name, path in files.built_in().items():
        document = files.with_ancestors(files.read(path)).merged()
        table.add_row(name, document.get("title", ""), document.get("description", ""))
    printing.show(table)
