"""Which of its optional methods a learner has. An inherited `probability` or `set_initial` may not fit the class."""

import inspect
from collections.abc import Callable

from .learner import Learner

ARGUMENTS = {
    "probability": ("tables", "turn", "rates", "action"),
    "set_initial": ("tables", "row", "lane", "action", "value"),
}
"""The methods that a learner may have, with their arguments after `self`."""


def has_own(learner: Learner, method: str) -> bool:
    """Whether a learner replaces one of the methods of `Learner` that do nothing."""
    own = inspect.getattr_static(type(learner), method)
    return own is not vars(Learner)[method] and (inspect.isfunction(own) or isinstance(own, staticmethod))


def why_no_unchanged(learner: Learner) -> str | None:
    """Returns why the engine cannot tell when a learner's greedy policy changes, or None if it can."""
    if learner.sees_features or has_own(learner, "begin_trial") or has_own(learner, "end_trial"):
        return "one update may change its choice at other observations than the one that it learns from"
    return None


def why_no_probability(cls: type) -> str | None:
    """Returns why a learner cannot give the chance of an action, or None if it can."""
    choosing = _methods_reached("act", cls)
    return _why_not(cls, "probability", "changes how it chooses", lambda name, _: name in choosing)


def why_no_set_initial(cls: type) -> str | None:
    """Returns why a learner's first values cannot be set one by one, or None if they can."""
    return _why_not(cls, "set_initial", "reads initial", lambda _, names: "initial" in names)


def _why_not(cls: type, method: str, deed: str, outdates: Callable[[str, set[str]], bool]) -> str | None:
    """`outdates` is asked of each member of the subclasses that inherit the method: its name, and the names it uses."""
    wanted = f"{method}(self, {', '.join(ARGUMENTS[method])})"
    if not _can_be_called(inspect.getattr_static(cls, method, None), ARGUMENTS[method]):
        return f"{cls.__name__} has no method {wanted}"
    for each in cls.__mro__:
        if method in vars(each):
            break
        for name, member in vars(each).items():
            if not name.startswith("__") and outdates(name, _names_in(member)):
                return f"{each.__name__}.{name}() {deed}, so {each.__name__} needs a {wanted} of its own"
    return None


def _can_be_called(method: object, arguments: tuple[str, ...]) -> bool:
    """A learner may have a setting or a method of that name which means something else."""
    if not (inspect.isfunction(method) or isinstance(method, staticmethod)):
        return False
    try:
        inspect.signature(method.__get__(object())).bind(*arguments)
    except TypeError:
        return False
    return True


def _methods_reached(start: str, cls: type) -> set[str]:
    """Returns the names of a method and of every method of the class that it may call, directly or not."""
    reached = [start]
    for method in reached:  # grows as it is read
        used = {name for each in cls.__mro__ for name in _names_in(vars(each).get(method))}
        reached += [name for name in used if name not in reached and inspect.isroutine(getattr(cls, name, None))]
    return set(reached)


def _names_in(member: object) -> set[str]:
    """Returns the attributes and global names that a method or a property uses. Anything else uses none."""
    function = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
    codes = [function.__code__] if inspect.isfunction(function) else []
    for code in codes:  # grows with the comprehensions and functions inside
        codes += [constant for constant in code.co_consts if inspect.iscode(constant)]
    return {name for code in codes for name in code.co_names}
