"""Makes app.png, beside this file, from the real app: python docs/images/app.py"""

import asyncio
import os
import tempfile
from pathlib import Path

import resvg_py
from matplotlib import get_data_path

from coordtui.tui.app.live.request import Request
from coordtui.tui.app.workbench import Workbench

FONTS = Path(get_data_path()) / "fonts" / "ttf"


async def screenshot() -> str:
    """The README's scenario, late in the first run of the condition with both sound and belief."""
    app = Workbench(Request("block-pushing"))
    async with app.run_test(size=(160, 48)) as pilot:
        while not (app.session and app.session.experiment.finished):
            assert not (app.session and app.session.error), app.session.error
            await pilot.pause(0.2)
        session = app.session
        session.paused = True
        session.show([cell for cell in session.study.cells if cell.condition == "both"])
        session.seek(0, 4900)
        while session.player.target is not None:
            await pilot.pause(0.1)
        while len(session.player.history.steps) < 60 or session.player.run.step_number != 6:
            session.step()
        await pilot.pause(3)
        return app.export_screenshot(title="coordtui block-pushing")


def main() -> None:
    with tempfile.TemporaryDirectory() as os.environ["COORDTUI_DATA"]:  # empty, so that nothing resumes
        svg = asyncio.run(screenshot()).replace("Fira Code", "DejaVu Sans Mono").replace("arial", "DejaVu Sans")
    png = resvg_py.svg_to_bytes(svg_string=svg, font_dirs=[str(FONTS)], skip_system_fonts=True)
    Path(__file__).with_suffix(".png").write_bytes(bytes(png))


if __name__ == "__main__":
    main()
