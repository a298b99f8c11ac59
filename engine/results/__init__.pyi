# The names that this package offers to plugins, commands and the app. All else in it may change.

from .cell_result import MOST_WITHHELD as MOST_WITHHELD
from .columns import Column as Column
from .columns import Columns as Columns
from .columns import columns_of as columns_of
from .documents import APPLIED as APPLIED
from .documents import SharedTables as SharedTables
from .documents import document_of as document_of
from .estimates import share_of as share_of
from .notes import window_advice as window_advice
from .places import chosen as chosen
from .places import place as place
from .rebuilding import cell_from_document as cell_from_document
from .spool import Spool as Spool
from .summary import LEVEL as LEVEL
from .summary import Estimate as Estimate
from .summary import Means as Means
from .summary import Moments as Moments
from .summary import mean_of as mean_of
from .tables import pieces as pieces
from .tables import repeated as repeated
from .tables import with_cell_columns as with_cell_columns
from .units import Units as Units
from .units import count_units as count_units
from .units import linked as linked
from .units import unit_means as unit_means
from .waiting import Waiting as Waiting
