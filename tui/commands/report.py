"""Turns stored results into one HTML page, with each figure also as SVG, PDF and PNG."""

import math
from argparse import ArgumentParser, Namespace

from coordtui.engine import InputError, user_path
from coordtui.plugins.storage.folder import open_results
from coordtui.plugins.storage.resume import cells_with_environments

from ..report.page import whereabouts, write_report
from ..report.thresholds import Threshold
from . import printing


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=user_path, metavar="RESULTS", help="a folder that run --out wrote")
    add("--out", type=user_path, metavar="DIR", help="for report.html and figures/ (default: RESULTS)")
    add("--along", choices=("trials", "steps"), default="trials", help="the axis of the curves (default: trials)")
    add("--smooth", type=int, default=1, metavar="N", help="draw curves as moving means of N trials, or steps")
    add("--falls-to", action="append", default=[], metavar="METRIC=VALUE", help="add the time that this takes")
    add("--rises-to", action="append", default=[], metavar="METRIC=VALUE", help="add the time that this takes")


def main(given: Namespace) -> None:
    if given.smooth < 1:
        raise InputError(f"--smooth {given.smooth}: give a number of trials or steps, such as 50.")
    thresholds = [_threshold(text, True) for text in given.falls_to] + [_threshold(t, False) for t in given.rises_to]
    results = open_results(given.results, notify=printing.note)
    cells = cells_with_environments(given.results)
    folder = given.out or given.results
    page = write_report(results, folder, cells=cells, thresholds=thresholds, along=given.along, smooth=given.smooth)
    print(whereabouts(page))


def _threshold(text: str, falling: bool) -> Threshold:
    metric, _, number = text.rpartition("=")
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not (metric and math.isfinite(value)):
        raise InputError(f"--{'falls' if falling else 'rises'}-to {text}: write it as METRIC=NUMBER.")
    return Threshold(metric.strip(), value, falling)
