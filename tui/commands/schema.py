"""Prints the JSON Schema of scenario files, with the installed plugins' settings. Editors use it for completion."""

import json
from argparse import ArgumentParser, Namespace

from ..authoring.schema import schema
from . import options


def add_arguments(parser: ArgumentParser) -> None:
    options.add_plugin(parser)


def main(given: Namespace) -> None:
    options.register_plugins(given)
    print(json.dumps(schema(), indent=1))
