# The names that this package offers to plugins, commands and the app. All else in it may change.

from . import naming as naming
from .checkpoints import Checkpoint as Checkpoint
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
from .plan import Batch as Batch
from .probe import probe_of as probe_of
from .saved_tables import groups_with_tables as groups_with_tables
from .saved_tables import learned as learned
from .saved_tables import opened as opened
from .saved_tables import save as save
from .scheduler import Executor as Executor
from .scheduler import Stopped as Stopped
from .scheduler import schedule as schedule
from .state import RunningLearner as RunningLearner
from .transcript import brief_phrase as brief_phrase
from .windows import WINDOW_NEEDED as WINDOW_NEEDED
