"""Turns the metrics of the reported trials into a run's curves and its summary."""

from statistics import fmean

ENDING = ("ended", "trials_played")


def reported_trials(experiment):
    """Returns how many trials are reported, unless `until` ends the run."""
    return experiment["trials"] // experiment.get("evaluate_every", 1)


def summary(records, experiment):
    """Returns {"curve NAME": points, "final NAME": number}, from the records of all the trials that were played."""
    reported, width = reported_trials(experiment), experiment.get("record", 1)
    final = experiment.get("final", max(reported // 10, 1))
    records = [record for record in records if "metric steps" in record]
    records += [records[-1]] * (reported - len(records))
    found = {}
    for name in (label.removeprefix("metric ") for label in records[0] if label.startswith("metric ")):
        values = [record[f"metric {name}"] for record in records]
        found[f"curve {name}"] = [fmean(values[first : first + width]) for first in range(0, reported, width)]
        found[f"final {name}"] = values[-1] if name in ENDING else fmean(values[-final:])
    return found
