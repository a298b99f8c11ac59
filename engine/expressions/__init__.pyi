# The names that this package offers to plugins, commands and the app. All else in it may change.

from .domain import NOTHING as NOTHING
from .domain import Domain as Domain
from .functions import FUNCTIONS as FUNCTIONS
from .sampling import DRAWS as DRAWS
from .syntax import RESERVED as RESERVED
from .syntax import Definition as Definition
from .syntax import Expression as Expression
from .syntax import parse as parse
