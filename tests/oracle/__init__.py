"""A second, slow and obvious implementation of docs/language.md, and generated scenarios to compare the engine on.

| part | files |
|---|---|
| the interpreter | `values`, `functions`, `draws`, `expressions`, `scenario`, `moment`, `interpreter` |
| the generator | `grammar`, `random_expressions`, `random_scenarios` |
| the comparison | `engine_runs`, `comparison`, `shrinking`, `__main__` |

Only `draws` and `engine_runs` import coordtui. An addition to the language gets its meaning in the interpreter, and
a line in `grammar` or a method in `random_scenarios` that writes it.

    python -m tests.oracle 0 20000
"""
