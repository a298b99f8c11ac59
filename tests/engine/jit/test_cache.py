"""No edit to a plugin, or to what it calls or reads, is answered with code that was compiled before."""

import os
import subprocess
import sys
import sysconfig

import pytest

import coordtui
from coordtui.engine import registry
from coordtui.engine.codegen.program import program_of
from coordtui.engine.jit import cache, compiler
from coordtui.engine.jit.compiler import Compilation

PLUGIN = """
import enum, functools, typing
import numba
import numpy as np
from attrs import frozen
from coordtui.engine import Metric
{head}
@frozen
class Mine(Metric):
    def fold(self, memory, values):
        pass
    def result(self, memory, steps):
        return value()
def value():
    return {value}
"""
SCENARIO = 'agents.a = {}\ntransition.done = true\nexperiment = { runs = 1, trials = 2 }\nmetrics.m.use = "mine"'


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_added", {})
    monkeypatch.setenv("COORDTUI_CACHE", str(tmp_path / "cache"))

    def load(head, value):
        (tmp_path / "mine.py").write_text(PLUGIN.format(head=head, value=value))
        coordtui.register_file(tmp_path / "mine.py")
        return coordtui.load("s.toml", text=SCENARIO)

    return load


def key(study):
    return Compilation(program_of(study.cells[0]), study.cells[0].scenario).key


def result(study, **options):
    return coordtui.run(study, notify=pytest.fail, **options).cells[0].curves("m")[0, 0]


@pytest.mark.parametrize(
    ("head", "value"),
    [
        ("class Prize(enum.IntEnum):\n    WIN = X", "Prize.WIN.value"),
        ("class Prize(enum.Enum):\n    WIN = X\nWIN = Prize.WIN", "WIN.value"),
        ("class Outer:\n    class Inner:\n        x = X", "Outer.Inner.x"),
        ("class Pair(typing.NamedTuple):\n    a: int\n    b: int = X", "Pair(0).b"),
        ("def f(*, x=X):\n    return x", "f()"),
        ("@numba.njit\ndef f():\n    return X", "f()"),
        ("@numba.njit(fastmath=X == 1)\ndef f():\n    return 0", "f()"),
        ("@numba.njit(['int8(int8)', 'int64(int64)'][X - 1])\ndef f(x):\n    return x", "f(300)"),
        ("class Shy(float):\n    def __repr__(self):\n        return 'shy'\nSHY = Shy(X)", "SHY"),
        ("class Box:\n    __slots__ = ('x',)\nbox = Box()\nbox.x = X", "box.x"),
        ("BIG = np.zeros(200_000)\nBIG[100_000] = X", "BIG[100_000]"),
        ("SMALL = np.float32(1 + X * 2**-23)", "SMALL"),
        ("KIND = [np.dtype('i1'), np.dtype('i8')][X - 1]", "np.ones(1, KIND)[0]"),
        ("ONE = [1, 1.0][X - 1]", "ONE"),
        ("f = functools.partial(max, X)", "f(0)"),
        ("f = [np.sin, np.cos][X - 1]", "f(0)"),
        ("import math, cmath\nf = [math.sqrt, cmath.sqrt][X - 1]", "f(-1)"),
        ("import types\nshelf = types.ModuleType('shelf')\nshelf.x = X\ndef f(m):\n    return m.x", "f(shelf)"),
    ],
)
def test_the_key_changes_with_whatever_a_plugin_reaches(load, head, value):
    first, again, edited = (key(load(head.replace("X", x), value)) for x in "112")
    assert first == again != edited


@pytest.mark.parametrize("package", ["shelf", "wave"], ids=["installed", "named like a standard module"])
def test_the_key_follows_packages_into_their_modules(load, tmp_path, monkeypatch, package):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delitem(sys.modules, package, raising=False)
    (tmp_path / package).mkdir()
    (tmp_path / package / "__init__.py").touch()
    keys = set()
    for x in (1, 2):
        (tmp_path / package / "deep.py").write_text(f"def f():\n    return {x}")
        study = load(f"import {package}.deep", f"{package}.deep.f()")
        if package == "shelf":
            sys.modules[package].__file__ = os.path.join(sysconfig.get_path("purelib"), "shelf", "__init__.py")
        keys.add(key(study))
        del sys.modules[package], sys.modules[f"{package}.deep"]
    assert len(keys) == 2


OVERLOAD = "def f(x):\n    return 0\n@numba.extending.overload(f)\ndef _(x):\n    return lambda x: X"


@pytest.mark.parametrize(
    ("head", "value", "stored"),
    [
        ("class Prize(enum.IntEnum):\n    WIN = X", "Prize.WIN.value", True),
        ("@numba.vectorize\ndef f(x):\n    return x * X", "f(1.0)", False),
        (OVERLOAD, "f(1)", False),
    ],
    ids=["enum", "vectorize", "overload"],
)
def test_an_edit_takes_effect_and_what_cannot_be_hashed_is_not_stored(load, head, value, stored):
    for x in (50, 70):
        assert result(load(head.replace("X", str(x)), value)) == x
    assert len(list(cache.folder().rglob("*.nbc"))) == (2 if stored else 0)


def test_an_overload_in_one_plugin_does_not_keep_another_from_the_cache(load):
    load(OVERLOAD.replace("X", "1"), "f(1)")
    assert result(load("", "31")) == 31
    assert len(list(cache.folder().rglob("*.nbc"))) == 1


@pytest.mark.parametrize("plain", [True, False])
def test_a_global_that_changes_reaches_a_function_that_numba_has_compiled(load, plain):
    study = load("X = 1\n@numba.njit\ndef g():\n    return X\n@numba.njit\ndef f():\n    return g()", "f()")
    assert result(study, plain=plain) == 1
    sys.modules["coordtui_plugin_mine"].X = 2
    assert result(study, plain=plain) == 2


def test_a_big_array_that_changes_does_not_reach_an_equal_one(load):
    assert result(load("BIG = np.ones(200_000)", "BIG[steps()]\ndef steps():\n    return 5")) == 1
    sys.modules["coordtui_plugin_mine"].BIG[5] = 9
    assert result(load("BIG = np.ones(200_000)", "BIG[steps()]\ndef steps():\n    return 5")) == 1


def test_a_study_runs_the_code_that_was_loaded_and_not_the_edited_file(load, tmp_path):
    study = load("", "41")
    (tmp_path / "mine.py").write_text((tmp_path / "mine.py").read_text().replace("return value()", "return -1000000"))
    assert result(study) == 41
    older = load("", "42")
    coordtui.register_file(tmp_path / "mine.py")
    (tmp_path / "mine.py").write_text((tmp_path / "mine.py").read_text().replace("return value()", "return -1000000"))
    coordtui.register_file(tmp_path / "mine.py")
    assert coordtui.run(older, notify=lambda text: None).cells[0].curves("m")[0, 0] == 42


def test_each_processor_has_machine_code_of_its_own(load, monkeypatch):
    study = load("", "17")
    for processor in ("one", "another"):
        monkeypatch.setattr(compiler, "_built", {})
        monkeypatch.setattr(compiler, "_processor", lambda processor=processor: processor)
        assert result(study) == 17
    assert len(list(cache.folder().rglob("*.nbi"))) == 2


def test_the_key_has_the_processor_that_numba_is_told_to_compile_for(load, monkeypatch):
    study = load("", "1")
    keys = {key(study)}
    for name in ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES"):
        monkeypatch.setenv(name, "generic")
        keys.add(key(study))
    assert len(keys) == 3


def test_the_key_is_the_same_in_another_process(load, tmp_path):
    head = "class Prize(enum.Enum):\n    WIN = 1\n@numba.njit\ndef f(word):\n    return word in {'a', 'b', 'c'}"
    expected = key(load(head, "Prize.WIN.value + f('a')"))
    script = (
        "import sys, coordtui; from coordtui.engine.codegen import program; from coordtui.engine.jit import compiler;"
        "coordtui.register_file('mine.py');"
        "(cell,) = coordtui.load('s.toml', text=sys.argv[1]).cells;"
        "print(compiler.Compilation(program.program_of(cell), cell.scenario).key)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, SCENARIO], cwd=tmp_path, text=True).strip() == expected
    )
