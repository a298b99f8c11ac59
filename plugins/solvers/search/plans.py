"""A joint policy as the search builds it: from the last step backwards, sharing tails."""

from typing import NamedTuple

from coordtui.engine import Policy

from .stages import Links, Rule


class PartialPolicy(NamedTuple):
    """A rule for one stage, whose `edges` say which slots are whose, and what follows. Unlinked histories go to 0."""

    edges: tuple[int, ...]
    rule: Rule
    links: Links | None = None
    rest: "PartialPolicy | None" = None


def policies(
    links: Links | None, plan: PartialPolicy, observation_counts: tuple[int, ...], sees_first: bool
) -> tuple[Policy, ...]:
    """Returns each agent's policy. `links` lead from the first observation into the plan."""
    steps = [plan]
    while steps[-1].rest is not None:
        steps.append(steps[-1].rest)

    def nodes(links: Links | None, agent: int, slot: int, seen: int, into: PartialPolicy) -> tuple[int, ...]:
        first, known = into.edges[agent], links[agent] if links else {}
        return tuple(known.get((slot, observation), first) - first for observation in range(seen))

    return tuple(
        Policy(
            first=nodes(links, agent, 0, seen if sees_first else 1, plan),
            actions=tuple(step.rule[step.edges[agent] : step.edges[agent + 1]] for step in steps),
            successors=tuple(
                tuple(nodes(step.links, agent, slot, seen, step.rest) for slot in range(*step.edges[agent : agent + 2]))
                for step in steps
                if step.rest is not None
            ),
        )
        for agent, seen in enumerate(observation_counts)
    )
