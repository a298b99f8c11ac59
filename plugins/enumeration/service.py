"""What the engine asks of this package, through `registry.service("enumeration")`."""

from .enumeration import paying_steps, tables_of
from .supplied import trial_length

__all__ = ["paying_steps", "tables_of", "trial_length"]
