"""Sliders and switches: which there are, what a move runs, and the curves that stay."""

from pathlib import Path

import pytest

import coordtui
from coordtui.engine.codegen import program_of
from coordtui.tui.app.live import stops
from coordtui.tui.app.live.request import Request
from coordtui.tui.app.live.session import Session
from coordtui.tui.app.live.sliders import Sliders

PAID = """\
[parameters]
pay = { value = 1.0, range = [0, 4], label = "Pay" }
mood = { value = "calm", choices = ["calm", "3"] }
loud = false
twice = "2 * pay"
table = [1, 2]
[agents.a]
actions.x = [0, 1]
[transition]
done = true
[reward]
all = "twice / 2 + table[0] * loud + (mood == '3')"
[learner]
alpha = "1 / visits"
[experiment]
runs = 1
trials = 2
"""


@pytest.fixture(autouse=True)
def paid(folder):
    Path("paid.toml").write_text(PAID)


def sliders_of(scenario, cell=0, **options):
    study = (request := Request(scenario, plain=True, **options)).load()
    return Sliders(request, study, study.cells[cell])


def by_label(sliders):
    return {each.label: each for each in sliders.all}


@pytest.mark.parametrize(
    ("value", "ends"),
    [(20, (1, 40)), (0, (0, 4)), (-100, (-200, 0)), (0.85, (0, 1)), (2.5, (0, 5)), (4e-6, (4e-8, 4e-4))],
)
def test_a_number_without_a_range_gets_one_of_its_kind(value, ends):
    found = stops.around(value)
    assert (found[0], found[-1]) == ends
    assert {type(stop) for stop in found} == {type(value)}
    assert 5 <= len(found) <= 26


def test_parameters_have_their_ranges_and_choices_and_a_schedule_can_be_gone_back_to():
    found = by_label(sliders_of("paid.toml", settings={"learner.alpha": 0.25, "pay": 9}))
    assert list(found) == ["Pay", "mood", "loud", "alpha", "epsilon", "gamma"]
    assert found["Pay"].stops == (*(k / 5 for k in range(21)), 9)
    assert found["mood"].stops == ("calm", "3")
    assert (found["alpha"].moved(0.25, 1), found["alpha"].moved(0.25, -99)) == (0.3, "1 / visits")
    assert "Pay" not in by_label(sliders_of("paid.toml", sweep={"pay": [1, 2]}))


def test_moves_run_as_settings_and_a_number_that_sizes_nothing_needs_no_new_program():
    sliders = sliders_of("paid.toml", settings={"learner.alpha": 0.5})
    results = coordtui.run(sliders.changed({"pay": 4.0, "loud": True, "mood": "3"}).load(), plain=True)
    assert results.cells[0].summary("return").mean == 4 + 1 + 1
    (cell,) = sliders.changed({"pay": 0.0, "learner.alpha": 1.0, "learner.epsilon": 0.3}).load().cells
    assert program_of(cell).source == program_of(sliders.cell).source


def test_a_switch_is_for_the_condition_on_screen_and_comes_back_as_it_was():
    sliders, key = sliders_of("walk.toml", cell=1), "observations.guide.goal"
    assert sliders.changed({"prize": 3}).conditions == ()
    off = sliders.changed({key: False})
    assert (off.conditions, off.load().cells[0].scenario.agents["guide"].sees) == (("told",), [])
    on = sliders_of("walk.toml", conditions=off.conditions, settings=off.settings).changed({key: True})
    assert [each.name for each in on.load().cells[0].scenario.agents["guide"].sees] == ["goal"]


def test_a_sound_that_a_rule_needs_has_no_switch():
    settings = {"observations.first.sound": {"speaker": "second"}}
    assert "first hears a sound" in by_label(sliders_of("game.toml", settings=settings))
    settings["reward.all"] = "second.sound"
    assert "first hears a sound" not in by_label(sliders_of("game.toml", settings=settings))


def test_earlier_curves_are_named_by_their_values_and_the_first_always_stays():
    def after(before, **settings):
        request = Request("paid.toml", settings=settings, plain=True)
        made = Session(request, request.load(), before)
        made.experiment.start()
        made.experiment.wait(60)
        made.experiment.stop()
        return made

    made = None
    for pay in (1, 2, 3, 4, 5, 6, 7, 5):
        made = after(made, pay=pay)
    legend = made.chart("return").legend
    assert [(each.title, each.final) for each in legend] == [(f"Pay={pay}", pay) for pay in (5, 1, 3, 4, 6, 7)]
    assert len({each.style for each in legend}) == len({each.earlier for each in legend}) == 6
    made.earlier = []
    made = after(made, pay=5, **{"learner.epsilon": 0.5})
    assert [each.title for each in made.chart_job("return")().legend] == ["epsilon=0.5", "epsilon=0.0"]


def test_a_user_drags_a_slider_uses_the_keys_types_a_bad_value_and_picks_a_curve(drive):
    @drive("paid.toml")
    async def _(user):
        def place(words):
            lines = user.screen.split("\n")
            return next((line.index(words, 44), y) for y, line in enumerate(lines) if words in line[44:])

        await user.until(lambda: "✓ done" in user.screen and "Pay ━" in user.screen)
        user.app.session.paused, (x, y) = True, place("Pay ━")
        await user.pilot.mouse_down(offset=(x + 6, y))
        await user.pilot.hover(offset=(x + 12, y))
        await user.pilot.hover(offset=(79, y - 5))
        assert user.app.request.settings == {}
        await user.pilot.mouse_up(offset=(79, y - 5))
        await user.until(lambda: "●▸Pay=4.0  4" in user.screen and "○ Pay=1.0  1" in user.screen)
        user.app.session.paused = True
        await user.press("tab", "left")
        await user.until("●▸Pay=3.8  3.8")
        running = user.app.session
        running.paused = True
        await user.press("enter", "?", "enter")
        await user.until(lambda: any("pay" in each.message for each in user.app._notifications))
        user.app.clear_notifications()
        await user.press("escape")
        await user.until("●─ 3.8   tab: more")
        assert user.app.session is running
        await user.pilot.click(offset=place("Pay=1.0"))
        await user.until("○▸Pay=1.0")
        await user.press("l")
        await user.until("△▸Pay=4.0")
        await user.press("k")
        assert "Pay=" not in user.screen
