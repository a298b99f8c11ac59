"""Lists the installed plugins, shows one's settings, or checks that one keeps its contract."""

import json
from argparse import ArgumentParser, Namespace

from coordtui.engine import registry
from coordtui.engine.authoring import catalogue
from coordtui.engine.authoring.catalogue import Entry, Setting
from coordtui.engine.contracts.settings import Kind
from coordtui.engine.errors import InputError

from . import options, printing


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("list", "show", "check"), default="list")
    add("name", nargs="?", metavar="NAME", help="the plugin to show or check")
    add("--kind", choices=registry.KINDS, help="only plugins of this kind")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="check it with this setting")
    add("--scenario", metavar="SCENARIO", help="check it in this scenario, which --set then changes")
    options.add_plugin(parser)


def main(given: Namespace) -> int:
    if (given.action == "list") != (given.name is None):
        raise InputError("write coordtui plugins, coordtui plugins show NAME, or coordtui plugins check NAME.")
    if given.action != "check" and (given.set or given.scenario):
        raise InputError("--set and --scenario go with coordtui plugins check NAME.")
    options.register_plugins(given)
    if given.action == "check":
        return _check(given)
    if given.action == "show":
        for entry in catalogue.named(given.name, given.kind):
            _show(entry)
    else:
        _list(catalogue.entries(given.kind))
    return 0


def _list(entries: list[Entry]) -> None:
    for kind in dict.fromkeys(entry.plugin.kind for entry in entries):
        table = printing.table("name", "distribution", "version", "settings", title=f"{kind.capitalize()}s")
        for entry in (entry for entry in entries if entry.plugin.kind == kind):
            settings = "BROKEN" if entry.fault else " ".join(map(_stated, entry.settings))
            table.add_row(entry.plugin.name, entry.plugin.distribution, entry.plugin.version, settings)
        printing.show(table)
    for entry in entries:
        if entry.fault:
            print(f"Broken: {entry.fault}")
        if entry.clashes:
            print(f'Shared name: more than one {entry.plugin.kind} is "{entry.plugin.name}". Write "{entry.use}".')
    print("coordtui plugins show NAME says what one does, and what its settings mean.")


def _stated(setting: Setting) -> str:
    return setting.name if setting.required or setting.default is None else f"{setting.name}={_default(setting)}"


def _default(setting: Setting) -> str:
    if setting.required or setting.default is None:
        return "required" if setting.required else "none"
    return repr(setting.default) if isinstance(setting.default, float) else json.dumps(setting.default, default=str)


def _heading(entry: Entry) -> str:
    return f'The {entry.plugin.kind} "{entry.plugin.name}" from {entry.plugin.distribution} {entry.plugin.version}'


def _show(entry: Entry) -> None:
    if entry.fault:
        raise InputError(entry.fault)
    table = printing.table("setting", "default", "limits", "meaning")
    for setting in entry.settings:
        kind = f"({setting.kind.name.capitalize()})" if setting.kind and setting.kind is not Kind.SIZE else ""
        table.add_row(
            setting.name, _default(setting), str(setting.limits or ""), f"{setting.description} {kind}".strip()
        )
    printing.show(_heading(entry), entry.summary, table if entry.settings else "It has no settings.")


def _check(given: Namespace) -> int:
    from coordtui.engine.authoring.conformance import checks

    failed, shown = 0, None
    for check in checks(given.name, kind=given.kind, set=options.settings(given), scenario=given.scenario):
        if check.plugin is not shown:
            print(_heading(shown := check.plugin))
        outcome = check.outcome()
        failed += outcome.verdict == "failed"
        verdict = "FAILED" if outcome.verdict == "failed" else outcome.verdict
        said = f"{check.claim}. {outcome.detail}" if outcome.verdict == "passed" else outcome.detail
        print(f"  {verdict:<8}{check.name:<23}{said}".rstrip(), flush=True)
    return 1 if failed else 0
