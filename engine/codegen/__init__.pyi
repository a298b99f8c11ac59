# The names that this package offers to plugins, commands and the app. All else in it may change.

from .learner_layout import LearnerGroup as LearnerGroup
from .learner_layout import learner_groups as learner_groups
from .program import program_of as program_of
from .world import World as World
