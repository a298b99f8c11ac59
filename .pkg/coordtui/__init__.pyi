# The names that `import coordtui` offers.

from .engine.authoring.conformance import checks as checks
from .engine.bridges.parallel import parallel_env as parallel_env
from .engine.bridges.vector import vector_env as vector_env
from .engine.errors import InputError as InputError
from .engine.evidence.claims import verdicts as verdicts
from .engine.evidence.statistics import paired_differences as paired_differences
from .engine.exact.solving import problem_of as problem_of
from .engine.exact.solving import solve as solve
from .engine.exact.tables import Tables as Tables
from .engine.experiment import load as load
from .engine.experiment import run as run
from .engine.registry import register as register
from .engine.registry import register_file as register_file
from .engine.replaying import replay as replay
from .plugins.environments.zoo import Zoo as Zoo
from .plugins.interventions.interventions import intervene as intervene
from .plugins.learners.q import QLearning as QLearning
from .plugins.learners.q import ValueLearner as ValueLearner
from .plugins.learners.values import best_value as best_value
from .plugins.learners.values import boltzmann as boltzmann
from .plugins.learners.values import get_value as get_value
from .plugins.learners.values import greedy as greedy
from .plugins.learners.values import set_value as set_value
from .plugins.storage.export import write_csv as write_csv
from .plugins.storage.folder import open_results as open_results
