"""What Inspect says of a learner, whatever the learner keeps."""

import pytest

import coordtui
from coordtui.engine import Run
from coordtui.tui.app.drawing.canvas import Canvas
from coordtui.tui.app.drawing.labels import marks_for, shortened
from coordtui.tui.app.drawing.learner import draw_kept, draw_update, draw_values
from coordtui.tui.app.drawing.palette import DARK
from coordtui.tui.app.drawing.policy_map import draw_policy, policy_axes
from coordtui.tui.app.live.actions import MemberId
from coordtui.tui.app.live.answers import Answers
from coordtui.tui.app.live.inspection import Inspection

WALKER = MemberId("walker", 0)
NETWORK = {"learner": {"use": "actor-critic", "hidden": [4], "batch": 2, "shared": True}}
LINEAR = {"learner": {"use": "actor-critic", "hidden": [], "central_critic": True}}
LINE = """
[agents.crew]
count = 2
actions.go = ["left", "right"]
[states]
x = { from = 0, to = 2, start = 0 }
heat = { real = true, start = 0.5 }
[observations.crew]
states = ["x", "heat"]
[transition]
x = "1 - x"
done = "step == 3"
[reward]
all = "crew[0].go == 'left'"
[experiment]
trials = 4
"""


def asked(scenario="walk.toml", member=WALKER, ticks=1, **options):
    run = Run(coordtui.load(scenario, **options).cells[0])
    run.run_until(ticks=ticks)
    return Answers(Inspection(run, member))


def set_values(answers, rows):
    learner = answers.inspection.learner
    for row, values in enumerate(rows):
        for action, value in enumerate(values):
            learner.assignment.learner.set_initial(learner.memory.plain, row, 0, action, value)


def policy(answers, glyphs=None, axes=None, size=(60, 6)):
    """Returns the words of each line of the finished map."""
    inspection = answers.inspection
    while True:
        answers.catch_up()
        canvas = Canvas(*size, DARK)
        draw_policy(canvas, answers, axes or policy_axes(inspection.sees)[0], next(iter(inspection.does)), glyphs or {})
        if not answers.behind:
            return [line.split() for line in str(canvas).split("\n") if line]


def values(answers, table):
    answers.catch_up()
    draw_values(canvas := Canvas(40, 3, DARK), answers, table)
    return [[word for word in line.split() if word[0] not in "━╸─"] for line in str(canvas).split("\n") if line]


def test_the_map_tells_a_tie_from_an_observation_that_was_never_met():
    set_values(answers := asked(), [[0, 0], [-30, -31], [0, 1], [-99, -99], [1, 0]])
    _, columns, squares, key = policy(answers, {"left": "←"})
    assert (columns, squares) == (["0", "1", "2", "3", "4"], ["·", "←", "[right]", "=", "←"])
    assert " ".join(key) == "= tie ← left ·: not met"


def test_the_chances_include_exploration_and_an_illegal_action_is_never_the_best():
    set_values(answers := asked(), [[0, 0], [0, 0], [1, 3]])
    assert values(answers, "values") == [["left", "1", "10%"], ["▸", "right", "3", "90%"]]
    assert answers.here.worth == 3
    answers = asked(set={"agents.walker.legal": "me.go == 'left' or x != 2"})
    set_values(answers, [[1, 3]] * 5)
    assert values(answers, "values") == [["▸", "left", "1", "100%"], ["✕", "right", "not", "legal"]]
    assert policy(answers)[2] == ["right", "right", "[left]", "right", "right"]


@pytest.mark.parametrize(
    ("words", "glyphs", "marks"),
    [
        (["listen", "left", "right"], {"listen": "?", "left": "↑", "right": "↑"}, ["lis", "lef", "rig"]),
        (["same", "other"], {"same": "="}, ["sam", "oth"]),
        (["open_a", "open_b"], {}, ["…_a", "…_b"]),
        (["aaa_x_zzz", "aaa_y_zzz"], {}, ["#1", "#2"]),
        (["1000", "2000"], {}, ["#1", "#2"]),
    ],
)
def test_every_action_has_a_mark_of_its_own(words, glyphs, marks):
    assert marks_for(words, glyphs, 3, ("=", "·")) == marks
    assert len(set(shortened(words, 3))) == len(words)


def test_a_memory_that_cannot_be_empty_at_this_step_has_no_empty_row():
    answers = asked("dec-tiger", MemberId("agent", 0), ticks=4 * 100 + 3, set={"learner.epsilon": 1})
    parts = {part.name: part for part in answers.inspection.sees}
    remembered = parts["observation_1_ago"]
    assert list(map(remembered.word, range(4))) == ["left", "right", "nothing yet", "no step"]
    lines = policy(answers, axes=(parts["action_1_ago"], remembered), size=(60, 7))
    assert lines[1] == ["listen", "left", "right"]
    assert [line[0] for line in lines[2:4]] == ["left", "right"]
    assert not {"nothing", "step"} & {word for line in lines for word in line}


def test_a_shared_network_that_sees_a_real_number_is_shown_like_any_learner():
    answers = asked("line.toml", MemberId("crew", 1), text=LINE, set=NETWORK)
    inspection = answers.inspection
    assert inspection.sharing == "shared by 2"
    assert values(answers, None) == [["▸", "left", "50%"], ["▸", "right", "50%"]]
    assert policy(answers)[2] == ["[=]", "=", "·"]  # x is never 2
    inspection.listen()
    inspection.run.run_until(ticks=2)
    draw_update(canvas := Canvas(80, 6, DARK), inspection, None)
    assert "heat 0.5" in str(canvas)
    assert "updates  1 of 1 entries moved, by up to 1" in str(canvas)
    draw_kept(canvas := Canvas(40, 6, DARK), inspection.kept)
    assert "updates 1" in str(canvas)


def test_a_learner_that_follows_a_rule_has_no_map_of_observations():
    answers = asked(set={"agents.walker.learner": {"use": "fixed", "action": "'right' if x == 2 else 'left'"}})
    assert values(answers, None) == [["left"], ["▸", "right"]]
    assert policy(answers)[0][:2] == ["no", "map:"]


@pytest.mark.parametrize("settings", [NETWORK, LINEAR])
def test_looking_never_changes_the_run(settings):
    answers = asked("line.toml", MemberId("crew", 1), text=LINE, set=settings)
    watched = answers.inspection.run
    answers.inspection.listen()
    while not watched.finished:
        answers.catch_up(may_sample=watched.steps_taken < 2)
        assert answers.at([(0, 0.1), (2, 0.9)])
        watched.tick()
    (alone := Run(watched.cell)).run_until()
    assert watched.world.bytes.tobytes() == alone.world.bytes.tobytes()
    assert watched.learners[0].memory.bytes.tobytes() == alone.learners[0].memory.bytes.tobytes()


def test_the_form_switches_to_a_shared_network(drive):
    @drive("crowd.toml")
    async def _(user):
        await user.until("Crowd")
        await user.press("f")
        form = user.app.screen

        def row(label):
            return next(each for each in form.query("FieldRow") if each.field.label == label)

        row("shared").switch.value = True
        form.learner.value = "actor-critic"
        await user.until("hidden")
        row("hidden").input.value = "[4]"
        await user.pilot.pause()
        assert form.asked.settings == {"learner.use": "actor-critic", "learner.shared": True, "learner.hidden": [4]}
