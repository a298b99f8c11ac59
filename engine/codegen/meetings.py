"""Who meets whom: the neighbours in a network, and the pairs that are matched anew in each trial."""

from attrs import evolve

from ..expressions.domain import NOTHING
from ..expressions.lists import Computed, Listing, Member, branch
from ..expressions.operators import arithmetic
from ..expressions.positions import value_at
from ..expressions.values import Scalar, Value, number
from ..runtime.draws import stream
from ..scenario.resolved import Agent
from .variables import Context, Time, VariableTranslator
from .world import BATCH


def write_draw_pairs(context: Context) -> str:
    """Returns the source of `draw_pairs`, which draws for a whole batch of trials where each has just one pair."""
    translator = VariableTranslator(context, Time.START)
    for name, fields in context.world.matching.items():
        if fields.upcoming:
            agent, pair = context.scenario.agents[name], f"{fields.upcoming}[0, place], {fields.upcoming}[1, place]"
            with translator.out.inside(f"for place in range({BATCH}):"):
                translator.out.assign(pair, f"draw_two({_key('w.trial_keys[place]', agent)}, {agent.members})")
    return translator.source("draw_pairs(w, data)")


def _key(trial_key: str, agent: Agent) -> str:
    """Returns code for the key of an agent's matching in one trial."""
    return f"mix({trial_key}, {stream('match', agent.name):#x})"


def write_matching(translator: VariableTranslator, agent: Agent) -> None:
    """Writes the lines that part the last trial's pairs and draw new ones."""
    assert agent.match
    out, world = translator.out, translator.world
    fields, partner = world.matching[agent.name], world.after(agent.variables["partner"])
    if agent.leaves_some_out:
        with translator.each(agent) as me:
            out.assign(partner.at(me.index.code), str(agent.members))
            if agent.reward:
                out.assign(world.reward[agent.name].at(me.index.code), "0.0")
    key, pairs = _key("w.trial_key", agent), agent.match.pairs
    if network := world.networks.get(agent.name):
        arguments = f"{key}, {fields.order}, {fields.paired}, {partner}, {pairs}"
        out.assign(fields.count, f"pair_neighbours({arguments}, {network.first}, {network.neighbours})")
    else:
        if fields.upcoming:
            for side in (0, 1):
                out.assign(fields.paired.at(side), fields.upcoming.at(side, "w.place_in_batch"))
        else:
            out.line(f"draw_distinct({key}, {fields.order}, {agent.members}, {fields.paired}, {2 * pairs})")
        out.assign(fields.count, f"pair_in_order({fields.paired}, {partner})")
    if agent.match.roles:
        k = out.names.fresh("k")
        with out.inside(f"for {k} in range({translator.matched_count(agent).code}):"):
            out.assign(world.after(agent.variables["role"]).at(fields.paired.at(k)), f"{k} & 1")


def attribute_of_member(translator: VariableTranslator, member: Member, name: str) -> Value | None:
    """Returns a member's `neighbours`, `matched`, `partner` or `role`, if its agent has such a thing."""
    agent, out = translator.scenario.agents[member.agent], translator.out
    if name == "neighbours" and agent.network:
        return _neighbours(translator, agent, member)
    if not agent.match or name not in ("matched", "partner", *(["role"] if agent.match.roles else [])):
        return None
    partner = translator.world.after(agent.variables["partner"]).at(member.index.code)
    sure = member.matched or not agent.leaves_some_out
    matched = number(True) if sure else Scalar(f"({partner} < {agent.members})", "bool", 0, 1)
    if name == "matched":
        return matched
    if name == "partner":
        out.require(
            sure or matched.code, f"this {agent.name} has no partner in this trial. Ask first whether it is matched."
        )
        index = Scalar(out.let("partner", f"{partner} + 0"), "int", 0, agent.members - 1)
        return Member(agent.name, index, member.after, matched=True)
    role = agent.variables["role"]
    assert role.domain
    own = value_at(out, role.domain, translator.position(role, member.index))
    return branch(out, matched, lambda: own, lambda: evolve(out.word(NOTHING), optional=True))


def matched_members(translator: VariableTranslator, agent: Agent, name: str, after: bool) -> Listing | None:
    """Returns `AGENT.matched`, pair by pair, or `AGENT.ROLE`: the members that have that role, in the same order."""
    if not agent.match or name not in ("matched", *agent.match.roles):
        return None
    out, paired, count = translator.out, translator.world.matching[agent.name].paired, translator.matched_count(agent)

    def member(at: Scalar) -> Member:
        assert agent.match
        place = at.code if name == "matched" else f"2 * {at.code} + {agent.match.roles.index(name)}"
        index = Scalar(out.let("member", f"{paired.at(place)} + 0"), "int", 0, agent.members - 1)
        return Member(agent.name, index, after, matched=True)

    return Computed(count if name == "matched" else arithmetic(out, "//", count, number(2)), member)


def _neighbours(translator: VariableTranslator, agent: Agent, member: Member) -> Listing:
    assert agent.network
    out, fields, size = translator.out, translator.world.networks[agent.name], agent.network.size
    if size.least_neighbours == size.most_neighbours:
        count = number(size.most_neighbours)
        first = out.hold(arithmetic(out, "*", member.index, count), "first").code
    else:
        first = out.let("first", f"{fields.first.at(member.index.code)} + 0")
        code = out.let("degree", f"{fields.first.at(f'{member.index.code} + 1')} - {first}")
        count = Scalar(code, "int", size.least_neighbours, size.most_neighbours)

    def neighbour(at: Scalar) -> Member:
        code = out.let("neighbour", f"{fields.neighbours.at(f'{first} + {at.code}')} + 0")
        return Member(agent.name, Scalar(code, "int", 0, agent.members - 1), member.after)

    return Computed(count, neighbour)
