"""Small named checks that a plugin keeps its contract. In pytest:

@pytest.mark.parametrize("check", checks("my-rule"), ids=str)
def test_conforms(check):
    check()
"""

from .kit import Check, Verdict, checks

__all__ = ["Check", "Verdict", "checks"]
