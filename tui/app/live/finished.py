"""Reads a finished experiment without verifying it, where its runs could not come out differently."""

from pathlib import Path

from coordtui.engine import Cell, Runs, Study
from coordtui.plugins.storage.compatibility import manifest_of
from coordtui.plugins.storage.fingerprints import Fingerprints
from coordtui.plugins.storage.identity import plugin_versions
from coordtui.plugins.storage.manifest import read_manifest
from coordtui.plugins.storage.shards import intact_runs, shards_by_cell


def finished_runs(folder: Path, study: Study) -> dict[Cell, list[Runs]] | None:
    """Returns every run of a study from a folder, or None if some are missing or have to be verified first.

    They need no verifying if the manifest, with its versions and its hashes of code and files, is just what would be
    written today. That is not enough for another package's plugin, which may read a file that no hash covers.
    """
    if any(version.split()[0] != "coordtui" for version in plugin_versions(study.cells).values()):
        return None
    manifest = read_manifest(folder)
    if manifest != manifest_of(study, Fingerprints()):
        return None
    found = {}
    for cell, (_, shards) in zip(study.cells, shards_by_cell(folder, manifest), strict=True):
        found[cell] = intact_runs(shards, cell.scenario.experiment.runs)
        if sum(map(len, found[cell])) < cell.scenario.experiment.runs:
            return None
    return found
