# The names that this package offers to plugins, commands and the app. All else in it may change.

from . import naming as naming
from .checkpoints import groups_with_tables as groups_with_tables
from .checkpoints import learned as learned
from .checkpoints import opened as opened
from .checkpoints import save as save
from .failures import explained as explained
from .learned_tables import Learned as Learned
from .learned_tables import meaning_of as meaning_of
from .naming import action_parts as action_parts
from .naming import counted as counted
from .naming import digits as digits
from .naming import interval as interval
from .naming import member_identifier as member_identifier
from .naming import member_name as member_name
from .naming import number as number
from .naming import phrase as phrase
from .naming import shown as shown
from .probe import probe_of as probe_of
from .scheduler import Batch as Batch
from .scheduler import Executor as Executor
from .scheduler import Stopped as Stopped
from .scheduler import schedule as schedule
from .state import RunningLearner as RunningLearner
from .transcript import brief_phrase as brief_phrase
from .windows import WINDOW_NEEDED as WINDOW_NEEDED
