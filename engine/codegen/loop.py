"""The loop over trials and steps. Its source is copied to the end of every program, which defines what it calls."""

from typing import TYPE_CHECKING, Any

from ..runtime.draws import mix

if TYPE_CHECKING:
    draw_pairs: Any = None
    reset: Any = None
    renew: Any = None
    act: Any = None
    transition: Any = None
    observe: Any = None
    learn: Any = None
    measure: Any = None


def prepare_trials(w: Any, data: Any, first: int) -> None:
    """Works out the keys and the pairs of a batch of trials. Vector instructions do them all at once."""
    w.prepared_for = w.run_key ^ first
    for place in range(len(w.trial_keys)):
        w.trial_keys[place] = mix(w.run_key, first + place)
        w.first_step_keys[place] = mix(w.trial_keys[place], 1)
    draw_pairs(w, data)


def advance(w: Any, data: Any, tables: Any, curve: Any, log: Any, ticks: int, trials: int) -> None:
    """Goes on until `trials` trials are over, `until` holds, the log is full, or `ticks` ticks have passed.

    A tick is a step, or the start of a trial. `w` is the world, `data` holds lists and remembered results, and
    `tables` has each learner's tables. Metrics go into `curve`, and the streams of window metrics into `log`.
    """
    for _ in range(ticks):
        if w.over:
            if w.trial + 1 >= trials or w.ended:
                return
            w.trial += 1
            w.step = -1
            w.trial_return = 0.0
            w.over = w.done = w.truncated = False
            w.reporting = w.evaluate_every <= 1 or (w.trial + 1) % w.evaluate_every == 0
            w.learning = w.evaluate_every == 0 or not w.reporting
            w.place_in_batch = w.trial % len(w.trial_keys)
            if w.prepared_for != w.run_key ^ (w.trial - w.place_in_batch):  # either may have been set from outside
                prepare_trials(w, data, w.trial - w.place_in_batch)
            w.trial_key = w.step_key = w.trial_keys[w.place_in_batch]
            w.next_step_key = w.first_step_keys[w.place_in_batch]
            reset(w, data)
            w.begun = w.kept_started = True  # the states with `keep` are started only once
        else:
            if w.logged == len(log):
                return
            w.step += 1
            w.all_steps += 1
            w.step_key = w.next_step_key
            w.next_step_key = mix(w.trial_key, w.step + 2)
            act(w, data, tables)
            transition(w, data)
            w.over = w.done | w.truncated | (w.step + 1 >= w.max_steps)
        observe(w, data)
        if w.step < 0:
            renew(w, data, tables)
            continue
        if w.reporting:
            measure(w, data, log)
        if w.learning:
            learn(w, data, tables)
            w.total_steps += 1
        if w.over & w.reporting:
            w.measured[0] = w.step + 1.0
            w.measured[1] = w.trial_return
            w.measured[2] = 0.0 if w.done else 1.0
            for column in range(len(w.measured)):
                w.point_totals[column] += w.measured[column]
            if w.reported >= w.final_from:
                for column in range(len(w.measured)):
                    w.final_totals[column] += w.measured[column]
            w.reported += 1
            if w.reported == (w.points + 1) * w.record or w.reported > w.last_reported or w.ended:
                for column in range(len(w.measured)):
                    curve[column, min(w.points, curve.shape[1] - 1)] = w.point_totals[column]
                    w.point_totals[column] = 0.0
                w.points += 1
