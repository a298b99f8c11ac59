import pytest
from matplotlib.figure import Figure


@pytest.fixture(autouse=True)
def figures_as_svg_only(monkeypatch):
    """A PDF and a PNG take most of a report's time. A report that a module shares is made before this, and has both."""
    savefig = Figure.savefig

    def save_if_svg(figure, file, *, format, **options):
        if format == "svg":
            savefig(figure, file, format=format, **options)

    monkeypatch.setattr(Figure, "savefig", save_if_svg)
