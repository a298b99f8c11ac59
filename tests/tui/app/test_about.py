"""The app says what things mean: the caption, the About pane, the form and the claims."""

from pathlib import Path

DESCRIBED = """
extends = "walk.toml"
parameters.size = { label = "Road [i]", description = "How long the way is.", range = [3, 9] }
conditions.alone = { label = "No help", description = "The walker hears nothing." }
conditions.told = { label = "Guided", description = "The guide calls out." }
metrics.gap = { label = "Miss", description = "Squares from home.", better = "lower" }
replication.note = "The reading was calibrated."
"""


def test_each_screen_says_what_its_names_mean(drive):
    Path("described.toml").write_text(DESCRIBED)

    @drive("described.toml")
    async def _(user):
        await user.until("on Miss")
        await user.press("c")
        await user.until("Guided: The guide calls out.  Miss: Lower is better.")
        await user.press("a")
        await user.until("No help. The walker hears nothing.")
        assert "Miss. Squares from home. Lower is better." in user.screen
        await user.press("escape", "f")
        await user.until("size  How long the way is. Usually from 3 to 9.")
        assert "Road [i]" in user.screen
        await user.press("escape", "r")
        await user.until("No help (alone)")
        assert "on Miss" in user.screen
        await user.press("5")
        await user.until("No trial earns more than the prize.")
        assert "The reading was calibrated." in user.screen
