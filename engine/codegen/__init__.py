"""From a resolved scenario to a program: one module of Python source, and the memory that it works on."""
