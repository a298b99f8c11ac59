# The names that this package offers to plugins, commands and the app. All else in it may change.

from .learner_layout import LearnerGroup as LearnerGroup
from .program import program_of as program_of
