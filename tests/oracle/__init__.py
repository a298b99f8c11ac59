"""A second, slow and obvious implementation of the language, and generated scenarios to compare the engine on.

| part | files |
|---|---|
| the interpreter: expressions | `values`, `functions`, `draws`, `expressions` |
| the interpreter: one step | `scenario`, `moment`, `arrays`, `meetings`, `beliefs`, `policies`, `observations` |
| the interpreter: a run | `interpreter`, `phases`, `curves` |
| the generator | `grammar`, `random_expressions`, `random_rules`, `random_scenarios`, `random_phases`, `abilities` |
| `initial` as an expression | `first_values`, and its generator `random_initial` |
| the comparison | `engine_runs`, `comparison`, `shrinking`, `__main__` |

Only `draws` and `engine_runs` import coordtui. An addition to the language gets its meaning in the interpreter, and
a line in `grammar` or a method in `random_scenarios` that writes it.

    python -m tests.oracle 0 20000 --abilities
"""
