from pathlib import Path

import pytest
import tomli

import coordtui
from coordtui.engine.expressions import DRAWS, FUNCTIONS
from coordtui.engine.scenario import built_in
from coordtui.tui.app.live.reference import link_for, sections_of
from coordtui.tui.authoring.completion.completer import Completer
from coordtui.tui.authoring.completion.outline import outline, place_after

# It does not parse: a string and two brackets are left open.
BROKEN = """\
title = "Unfinished
[parameters]
speed = { value = 2, description = "Cells a step."
spread = [1, 2
[definitions]
"stride(who)" = "speed * 2"
[agents.scout]
actions.move = ["left", "lurk"]
[agents.crew]
count = 4
match.pairs = "all"
actions.push = [0, 1]
[states]
spot = { from = 0, to = 4 }
strength = { per = "crew", values = [1, 2] }
[observations.crew]
sound.speaker = "scout"
sensors.smell = { values = [0, 1], value = "spot == 0" }
[conditions.other]
parameters.spare = 1
"""


@pytest.fixture(scope="module")
def offer():
    completer = Completer(Path("mine.toml"))
    return lambda text, around=BROKEN: completer.offer(*(around + text).split("|"))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[exp|", "experiment"),
        ("[exp|]", "experiment"),
        ("[observations.s|", "scout"),
        ("[experiment]\ns|", "seed start_from"),
        ("[experiment]\ns|\nseed = 1", "start_from"),
        ("[experiment]\ntri| = 5", "trials"),
        ("[learner]\nbe|", ""),
        ('[learner]\nbe|\nuse = "hysteretic"', "beta"),
        ('[learner]\nuse = "hysteretic"\n[agents.scout.learner]\nbe|', "beta"),
        ('[conditions.a]\nlearner = { use = "hysteretic", be| }', "beta"),
        ('[phases.a]\nlearner.use = "hysteretic"\nlearner.be|', "beta"),
        ('[learner]\nuse = "hys|"', "hysteretic"),
        ('[agents.crew.network]\nuse = "lattice"\nw|', "wrap"),
        ('[view]\nmarks.x = { at = "(0, 1)", colour = "gre|', "green grey"),
        ("[view]\nmarks.x.fill = t|", "true"),
        ("[sweep]\nlearner.al|", "alpha"),
        ("[transition]\ns|", "spot strength"),
        ('[conditions.a]\nlike = ["o|"]', "other"),
        ('[observations.scout]\nstates = [\n  "spot",\n  "st|', "strength"),
        ('[reward]\nall = "1 + sp|', "speed spread spot"),
        ('reward.all = "sp|"', "speed spread spare spot"),
        ('[reward]\nall = """1 +\n  stri|\n"""', "stride"),
        ('[reward]\nall = "cl|"', "clip"),
        ('[reward]\nall = "next.s|"', "spot strength scout"),
        ('[reward]\nall = "scout.s|"', "sound"),
        ('[reward]\nall = "crew[spot[0]].s|"', "strength smell"),
        ('[reward]\nall = "sum(c.pu| for c in crew)"', "push"),
        ('[reward]\ncrew = "me.partner.h|"', "heard"),
        ('[reward]\nscout = "me.pa|"', ""),
        ('[transition]\nstrength = "me.pa|"', "partner"),
        ("[reward]\nall = \"scout.move == 'l|'\"", "left lurk"),
        ('[learner]\nalpha = "1 / vi|"', "visits"),
        ('[reward]\nall = "1 / vi|"', ""),
        ('[reward]\nall = "0.|"', ""),
        ('[reward]\nall = "sp|ot"', ""),
        ('description = "A sp|"', ""),
        ("[experiment]\n# s|", ""),
        ("[experiment]\nruns = 5 s|", ""),
    ],
)
def test_what_is_offered_in_a_file_that_does_not_parse(offer, text, words):
    assert list(offer(text).words) == words.split()


def test_words_come_with_their_meanings(offer):
    assert offer("[experiment]\nru|").words == {"runs": "Independent repeats of each cell. Default: 20."}
    assert offer('[reward]\nall = "spee|').words == {"speed": "A parameter. Cells a step."}
    assert "learning rate" in offer("[learner]\nal|").words["alpha"]
    for table in ("", "agents.a.", "states.x.", "observations.a.sound.", "experiment.", "view.", "view.marks.m."):
        assert all(offer(f"{table}|", around="").words.values())
    everything = offer('reward.all = "|', around="").words
    assert all(f"{name}(" in everything[name] for name in (*FUNCTIONS, *DRAWS) if name[0] != "_")
    assert not any(name[0] == "_" for name in everything)


def test_names_come_from_the_file_that_is_extended_and_from_an_environment(offer):
    assert list(offer('extends = "lewis"\nreward.all = "receiver.gu|', around="").words) == ["guess"]
    completer = Completer(Path("mine.toml"))
    completer.study = coordtui.load("pursuit")
    offered = completer.offer('environment.use = "pursuit"\n[observations.', "").words
    assert set(offered) == set(completer.study.cells[0].scenario.agents)


def keys_in(table):
    """Without claims, whose lists of tables an outline takes for one table."""
    return {key: isinstance(value, dict) and keys_in(value) for key, value in table.items() if key != "claims"}


def test_the_outline_of_every_built_in_has_the_keys_that_a_parser_finds():
    for path in built_in().values():
        text = path.read_text(encoding="utf-8")
        assert keys_in(outline(text)) == keys_in(tomli.loads(text)), path


@pytest.mark.parametrize(
    ("before", "title"),
    [
        ("", "Tables"),
        ("[states", "States"),
        ("[parameters]\nn.label = ", "Labels and descriptions"),
        ("[conditions.a]\n", "Overlays"),
        ("[conditions.a]\nobservations.b.sound = { no", "Sounds"),
        ("[observations.b]\nbelief", "Beliefs"),
        ('[reward]\nall = "1 +', "Expressions"),
        ("[sweep]\n", "Ranges"),
        ("[learner]\n", "The rules"),
        ("[agents.a]\nmatch.pairs = ", "Pairs and roles"),
        ("[agents.a.network]\n", "Networks"),
        ("[phases.test]\nafter = ", "Phases"),
        ("[claims.a]\n", "Claims"),
        ("[replication]\n", "A protocol"),
    ],
)
def test_the_reference_has_a_section_for_the_place(before, title):
    page, anchor = link_for(place_after(before)).split("#")
    assert [section.title for section in sections_of(page) if section.anchor == anchor] == [title]


def test_the_reference_shows_a_table_as_a_list():
    (section,) = (section for section in sections_of("language.md") if section.title == "Experiment")
    assert "- **`runs`** — *default:* 20 · independent repeats of each cell\n" in section.markdown
