# The names that this package offers to plugins, commands and the app. All else in it may change.

from .compiler import Compilation as Compilation
from .compiler import Kernel as Kernel
from .fingerprints import CodeFingerprint as CodeFingerprint
from .fingerprints import is_installed as is_installed
from .fingerprints import is_library as is_library
from .specialise import Specialiser as Specialiser
from .specialise import Uncompilable as Uncompilable
