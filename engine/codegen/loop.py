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


def advance(w: Any, data: Any, tables: Any, curve: Any, log: Any, ticks: int, trials: int) -> None:
    """Goes on until `trials` trials are over, `until` holds, the log is full, or `ticks` ticks have passed.

    A tick is a step, or the start of a trial. `w` is the world, `data` holds lists and remembered results, and
    `tables` has each learner's tables. Metrics go into `curve`, and the streams of window metrics into `log`.
    """
    while ticks > 0:
        if w.over:
            if w.trial + 1 >= trials or w.ended:
                return
            start_trial(w, data, tables)
            ticks -= 1
        if ticks == 0 or w.logged == len(log):
            return
        take_step(w, data, tables, log)
        ticks -= 1
        if w.over & w.reporting:
            record_trial(w, curve)


def start_trial(w: Any, data: Any, tables: Any) -> None:
    """Takes the world to the start of the next trial, where the agents have observed and not yet acted."""
    w.trial += 1
    w.step = -1
    w.trial_return = 0.0
    w.over = w.done = w.truncated = False
    w.reporting = w.learning = True
    if w.evaluate_every:
        w.reporting = (w.trial + 1) % w.evaluate_every == 0
        w.learning = not w.reporting
    w.place_in_batch = w.trial % len(w.trial_keys)
    first = w.trial - w.place_in_batch
    if w.prepared_for != w.run_key ^ first:  # a new batch, or a key or a trial that was set from outside
        w.prepared_for = w.run_key ^ first
        for place in range(len(w.trial_keys)):  # vector instructions mix a whole batch at once
            w.trial_keys[place] = mix(w.run_key, first + place)
            w.first_step_keys[place] = mix(w.trial_keys[place], 1)
        draw_pairs(w, data)
    w.trial_key = w.step_key = w.trial_keys[w.place_in_batch]
    w.next_step_key = w.first_step_keys[w.place_in_batch]
    reset(w, data)
    w.begun = w.kept_started = True  # the states with `keep` are started only once
    observe(w, data)
    renew(w, data, tables)


def take_step(w: Any, data: Any, tables: Any, log: Any) -> None:
    """Lets the agents act, moves the world on, and then measures and learns."""
    w.step += 1
    w.all_steps += 1
    w.step_key = w.next_step_key
    w.next_step_key = mix(w.trial_key, w.step + 2)
    act(w, data, tables)
    transition(w, data)
    w.over = w.done | w.truncated | (w.step + 1 >= w.max_steps)
    observe(w, data)
    if w.reporting:
        measure(w, data, log)
    if w.learning:
        learn(w, data, tables)
        w.total_steps += 1


def record_trial(w: Any, curve: Any) -> None:
    """Adds a finished trial's metrics to the totals, and writes a point of the curve if that is due."""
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
        point = min(w.points, curve.shape[1] - 1)
        for column in range(len(w.measured)):
            curve[column, point] = w.point_totals[column]
            w.point_totals[column] = 0.0
        w.points += 1
