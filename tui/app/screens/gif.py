"""Asks for a file name, and exports the trial on screen as a GIF while the app goes on."""

import os
from concurrent.futures import Future
from functools import partial
from pathlib import Path

from coordtui.engine import InputError, Run, user_path

from ..animation.export import check_path, make_gif, write_gif
from ..live.editing import free_path
from ..live.findings import unused
from ..live.request import explain
from .dialogs import Ask
from .playing import Playing

NOTE = "It has the theme on screen. A trial of one or two steps becomes a time-lapse of the run up to there."


def ask_for_gif(screen: Playing) -> None:
    """Exports the trial that is on screen now, however long the question stays open."""
    study, player, palette, app = screen.session.study, screen.session.player, screen.palette, screen.app
    if player.awaited:
        screen.notify("There is no trial on screen yet: the phases before this one come first.")
        return
    exports = screen.workbench.exports
    cell, number, inherits = player.cell, player.run.number, player.run.inherits
    trial = max(player.run.trial, 0) if player.target is None else player.target

    def export(name: str) -> str:
        run = Run(cell, number, kernel=player.progress.kernel, inherits=inherits)
        while not run.run_until(trial, seconds=0.1):
            run.kernel = player.progress.kernel  # it may have been compiled meanwhile
        if run.finished:
            raise InputError(f"there is no trial {trial:,}: run {number} ended before it.")
        data, about = make_gif(run, study.name, palette)
        write_gif(path := unused(name), data)  # the name may have been taken meanwhile
        return f"Wrote {path.absolute()}: {about}."

    def report(done: Future[str]) -> None:
        if error := done.exception():
            app.notify(f"No GIF was written: {explain(error)}", severity="error", markup=False, timeout=15)
        else:
            app.notify(done.result(), markup=False, timeout=10)

    def begin(name: str) -> None:
        if not Path(name).suffix and not os.path.isdir(user_path(name)):
            name += ".gif"
        check_path(unused(name))
        app.notify(f"Making {name}…", markup=False)
        exports.start(name, partial(export, name)).add_done_callback(report)  # not the screen's job: it may be left

    suggestion = free_path(Path(), f"{Path(study.name).stem}-trial-{trial}", ".gif")
    app.push_screen(Ask(f"File for a GIF of run {number}, trial {trial:,}", str(suggestion), begin, NOTE))
