"""Writes a scenario or a plugin package to start from. It overwrites nothing."""

from argparse import ArgumentParser, Namespace

from coordtui.engine import shell_quote

from ..authoring.scaffolds import DEFAULT_TEMPLATE, TEMPLATES, new_plugin, new_scenario


def add_arguments(parser: ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", required=True)
    scenario = kinds.add_parser("scenario", help="a commented file whose agents learn", allow_abbrev=False)
    scenario.add_argument("name", metavar="NAME", help="it writes NAME.toml")
    origin = scenario.add_mutually_exclusive_group()
    offered = "; ".join(f"{name}: {kind.lower()}" for name, kind in TEMPLATES.items())
    origin.add_argument("--template", choices=TEMPLATES, help=f"{offered} (default: {DEFAULT_TEMPLATE})")
    origin.add_argument("--from", dest="source", metavar="BUILTIN", help="copy this built-in scenario")
    plugin = kinds.add_parser("plugin", help="a package with a learner, a metric, an environment, a scenario and tests")
    plugin.add_argument("name", metavar="NAME", help="it writes the folder NAME")


def main(given: Namespace) -> None:
    if given.kind == "scenario":
        path = new_scenario(given.name, given.source, given.template or DEFAULT_TEMPLATE)
        steps = [f"coordtui run {shell_quote(path)}", f"coordtui {shell_quote(path)}"]
    else:
        path = new_plugin(given.name)
        steps = [f"cd {shell_quote(path)}", "pip install -e . pytest", "coordtui run example.toml", "pytest"]
    print(f"Wrote {path}. Next:", *steps, sep="\n  ")
