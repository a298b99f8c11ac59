# The names that this package offers to plugins, commands and the app. All else in it may change.

from .solving import Problem as Problem
from .solving import Values as Values
from .tables import MAX_AGENTS as MAX_AGENTS
from .tables import Names as Names
from .tables import Tables as Tables
from .tables import check_agents as check_agents
from .tables import check_size as check_size
