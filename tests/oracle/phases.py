"""What a phase makes of a scenario's document, and what it takes over from the runs before it."""

import re
from collections import Counter


def phase_names(document):
    """Returns the phases in the order in which they are stated, or just None for a scenario without any."""
    return list(document.get("phases", {})) or [None]


def document_in(document, phase):
    """Returns the document under a phase's own overlay. That of the phase before it does not carry over."""
    if phase is None:
        return document
    overlay = {key: value for key, value in document["phases"][phase].items() if key != "after"}
    experiment = {key: overlay.pop(key) for key in ("trials", "until") if key in overlay}
    return overlaid(overlaid(document, overlay), {"experiment": experiment})


def overlaid(table, overlay):
    merged = dict(table)
    for key, value in overlay.items():
        are_tables = isinstance(value, dict) and isinstance(table.get(key), dict)
        merged[key] = overlaid(table[key], value) if are_tables else value
    return merged


def newcomers(scenario):
    """Returns the agents that come from the next run."""
    return [agent for agent, table in scenario.agents.items() if table.get("from_run") == "next"]


def is_chosen_anew(scenario, earlier, member, name):
    """Whether this is a group whose rule, or that of a group before it, reads a parameter that the phase changes."""
    groups = scenario.table("agents", member and member.agent, "groups")
    if name not in groups:
        return False
    words = re.findall(r"\w+", " ".join(str(group["where"]) for key, group in groups.items() if key <= name))
    for word in words:  # grows as it is read
        for definition in (each for (_, its_name), each in scenario.definitions.items() if its_name == word):
            words += set(re.findall(r"\w+", str(definition.body))) - set(words)
    read = set(words) & set(scenario.table("parameters"))
    return any(repr(scenario.named(each)) != repr(earlier.named(each)) for each in read)


def inherited(scenario, own, following):
    """Returns the kept values and the beliefs' counts with which a phase starts, from two finished runs."""

    def source(member):
        return following if member and member.agent in newcomers(scenario) else own

    values = {key: source(key[0]).values[key] for key in scenario.variables if scenario.is_kept(*key)}
    values = {key: value for key, value in values.items() if not is_chosen_anew(scenario, own.scenario, *key)}
    counts = {key: n for run in (own, following) for key, n in run.counts.items() if source(key[0]) is run}
    return values, Counter(counts)
