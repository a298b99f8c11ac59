"""Lists the installed plugins, shows one's settings, or checks that one keeps its contract."""

import json
from argparse import ArgumentParser, Namespace

from coordtui.engine import InputError, Kind, registry

from ..authoring.catalogue import PluginInfo, Setting, all_plugins, describe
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
        for plugin in registry.named(given.name, given.kind):
            _show(describe(plugin))
    else:
        _list(all_plugins(given.kind))
    return 0


def _list(infos: list[PluginInfo]) -> None:
    for kind in dict.fromkeys(info.plugin.kind for info in infos):
        table = printing.table("name", "distribution", "version", "settings", title=f"{kind.capitalize()}s")
        for info in (info for info in infos if info.plugin.kind == kind):
            settings = "BROKEN" if info.fault else " ".join(map(_stated, info.settings))
            table.add_row(info.plugin.name, info.plugin.distribution, info.plugin.version, settings)
        printing.show(table)
    for info in infos:
        if info.fault:
            print(f"Broken: {info.fault}")
        if info.plugin.use != info.plugin.name:
            print(f'Shared name: more than one {info.plugin.kind} is "{info.plugin.name}". Write "{info.plugin.use}".')
    print("coordtui plugins show NAME says what one does, and what its settings mean.")


def _stated(setting: Setting) -> str:
    return setting.name if setting.required or setting.default is None else f"{setting.name}={_default(setting)}"


def _default(setting: Setting) -> str:
    if setting.required or setting.default is None:
        return "required" if setting.required else "none"
    return repr(setting.default) if isinstance(setting.default, float) else json.dumps(setting.default, default=str)


def _heading(plugin: registry.Plugin) -> str:
    return f'The {plugin.kind} "{plugin.name}" from {plugin.distribution} {plugin.version}'


def _show(info: PluginInfo) -> None:
    if info.fault:
        raise InputError(info.fault)
    table = printing.table("setting", "default", "limits", "meaning")
    for setting in info.settings:
        kind = f"({setting.kind.name.capitalize()})" if setting.kind and setting.kind is not Kind.SIZE else ""
        table.add_row(
            setting.name, _default(setting), str(setting.limits or ""), f"{setting.description} {kind}".strip()
        )
    printing.show(
        _heading(info.plugin), info.summary, *info.abilities, table if info.settings else "It has no settings."
    )


def _check(given: Namespace) -> int:
    from coordtui.engine import checks

    failed, shown = 0, None
    for check in checks(given.name, kind=given.kind, set=options.settings(given), scenario=given.scenario):
        if check.plugin is not shown:
            print(_heading(shown := check.plugin))
        verdict = check.verdict()
        failed += verdict.status == "failed"
        status = "FAILED" if verdict.status == "failed" else verdict.status
        said = f"{check.claim}. {verdict.detail}" if verdict.status == "passed" else verdict.detail
        print(f"  {status:<8}{check.name:<23}{said}".rstrip(), flush=True)
    return 1 if failed else 0
