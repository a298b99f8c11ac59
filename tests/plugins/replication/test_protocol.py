import pytest

import coordtui
from coordtui import InputError
from coordtui.engine.evidence import claims
from coordtui.engine.evidence.model import stated_by
from coordtui.plugins.replication.protocol import Tally, check_protocol, conclude, plan, tally

GAME = """
parameters.pay = 1
transition.done = true
agents.a.actions.move = [0, 1]
reward.all = "pay * a.move"
experiment = { runs = 12, trials = 20, final = 10 }
metrics.moves = { mean = "a.move" }
conditions.blind.learner.epsilon = 1
conditions.keen.learner.initial = 5
conditions.keen.learner.alpha = 1
conditions.keen.learner.gamma = 0
"""
KEEN = '[claims.keen]\nmetric = "return"\ncondition = "keen"\nabove = "blind"\n'


def test_verdicts_leave_out_claims_whose_cells_were_not_run(scenario):
    study = scenario(GAME + KEEN)
    assert [each.outcome for each in claims.verdicts(study, coordtui.run(study, plain=True))] == ["holds"]
    study = scenario(GAME + KEEN, conditions=["keen"])
    assert claims.verdicts(study, coordtui.run(study, plain=True)) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            KEEN.replace('"return"', '"movs"'),
            r':13:11: \[claims.keen\] metric: unknown metric "movs". Did you mean "moves"',
        ),
        (KEEN.replace('"blind"', '"blnd"'), r':15:\d+: .*unknown condition "blnd". Did you mean "blind"'),
        (KEEN.replace("above", "abve"), r':15:1: .*Did you mean "above"'),
        (KEEN.replace('above = "blind"', ""), '"below", "above" or "near"'),
        (KEEN.replace('"blind"', "[]"), '"below", "above" or "near"'),
        (KEEN.replace('condition = "keen"', ""), r"compares return \(blind\) with itself"),
        (KEEN.replace("above", "near"), "say how near"),
        (KEEN.replace('"blind"', "true"), "expected a number or text or a table or a list"),
        (KEEN + "where = { pay = 2 }", '"pay" is not swept'),
        (KEEN + "where = { pay = [1, 3] }\n[sweep]\npay = [1, 2]", "no cell has pay = 3"),
        (KEEN + 'at = "first"\nfalls_to = 1', "only one of"),
        (KEEN + "trials = [5, 1]", r"\[first, last\]"),
        (KEEN + 'part = "other"', 'unknown part "other"'),
        (KEEN + '[replication.parts."../up"]', "only letters"),
        (KEEN + '[replication.parts.p]\nconditions = ["kene"]', r':17:\d+: .*Did you mean "keen"'),
        (KEEN + "[replication.parts.p]\nset.experiment.rns = 3", r':17:\d+: .*Did you mean "runs"'),
        (KEEN + '[replication.parts.p]\nset.metrics.m.mean = "a.mov"', r':17:\d+: .*Did you mean "a.move"'),
        (KEEN + '[replication.parts.p]\nset.extends = "climbing"', "a part cannot set this"),
        (KEEN + '[replication.parts.p]\nsurvival.claims = ["kean"]', 'unknown claim "kean"'),
        ('[replication.figures.f]\nmetric = "moves"\ncolumns = ["pay"]', '"pay" is not swept'),
    ],
)
def test_a_wrong_claim_or_protocol_is_found_before_anything_runs(scenario, text, message):
    with pytest.raises(InputError, match=message):
        check_protocol(scenario(GAME + text))


def test_a_file_with_claims_of_its_own_inherits_none(scenario):
    own = scenario('extends = "block-pushing"\nclaims.mine = { metric = "steps", below = 50 }')
    assert (list(stated_by(own.files).claims), list(stated_by(own.files).parts)) == (["mine"], ["main"])
    assert "sound_beats_full" in stated_by(scenario('extends = "block-pushing"').files).claims


def test_a_scenario_that_changes_the_experiment_is_told_whose_claims_it_tests(scenario):
    assert plan(scenario('extends = "block-pushing"\ntitle = "Mine"')).cautions == []
    (caution,) = plan(scenario('extends = "block-pushing"\nparameters.sigma = 5')).cautions
    assert "those of block-pushing.toml" in caution


def test_inherited_claims_do_not_stop_a_scenario_that_drops_their_conditions(scenario):
    study = scenario('extends = "block-pushing"\nconditions.full = false')
    check_protocol(study)
    with pytest.raises(InputError, match='unknown condition "full"'):
        plan(study)


def test_quick_runs_fewer_and_the_command_line_comes_last(scenario):
    study = scenario(GAME + KEEN + "[replication.parts.p]\nset.experiment.trials = 30\nquick.experiment.trials = 15")
    plans = plan(study), plan(study, quick=True), plan(study, quick=True, changes={"experiment.runs": 3})
    found = [each.parts["p"].cells[0].scenario.experiment for each in plans]
    assert [(each.runs, each.trials) for each in found] == [(12, 30), (10, 15), (3, 15)]


def test_survival_counts_the_combinations_in_which_a_claim_holds(scenario):
    text = """
    [replication.parts.p]
    set.sweep.pay = [0, 1, 2, 4, 1000]
    survival = { claims = ["keen"], among = { metric = "return", below = 100 } }
    """
    planned = plan(scenario(GAME + KEEN + text))
    findings = conclude(planned, {"p": coordtui.run(planned.parts["p"], plain=True)})
    assert tally(findings.survival["p"]) == [Tally("keen", "keen", 3, 0, 1, 3)]  # it fails with no pay


def test_a_claim_that_cannot_be_judged_says_why_and_spares_the_others(scenario):
    late = '[claims.late]\nmetric = "return"\ntrials = [15, 50]\nabove = 0\n'
    apart = '[claims.apart]\nmetric = "return"\npart = "q"\nabove = 0\n'
    planned = plan(scenario(GAME + KEEN + late + apart + "[replication]\nparts = { p = {}, q.optional = true }"))
    keen, late, apart = conclude(planned, {"p": coordtui.run(planned.parts["p"], plain=True)}).verdicts
    assert (keen.outcome, late.outcome, apart.outcome) == ("holds", "undecided", "undecided")
    assert "were not recorded" in late.detail
    assert "was not run" in apart.detail
