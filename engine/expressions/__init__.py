"""From a scenario's expressions to lines of Python that run the same plainly and compiled."""
