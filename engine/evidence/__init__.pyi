# The names that this package offers to plugins, commands and the app. All else in it may change.

from .claims import Comparison as Comparison
from .claims import Quantity as Quantity
from .claims import Verdict as Verdict
from .claims import cut_text as cut_text
from .claims import judge as judge
from .claims import questions as questions
from .curves import STRETCHES as STRETCHES
from .curves import thinned as thinned
from .curves import times_to_reach as times_to_reach
from .curves import whole_curves as whole_curves
from .model import Claim as Claim
from .model import Figure as Figure
from .model import Stated as Stated
from .model import Survival as Survival
from .model import listed as listed
from .model import stated_by as stated_by
from .model import stated_with as stated_with
from .selection import C as C
from .selection import family as family
from .selection import measures as measures
from .selection import select as select
from .selection import unknown_metric as unknown_metric
from .statistics import STATISTICS as STATISTICS
from .statistics import Difference as Difference
from .statistics import median_of as median_of
