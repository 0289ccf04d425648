"""Decorators for compiled functions. Numba is imported only when one of them is needed."""

import sys
from collections.abc import Callable
from functools import cache, cached_property, partial, update_wrapper
from inspect import ismodule
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Steps, of about half a microsecond, that a function may take as plain Python. Importing Numba takes longer.
INTERPRETED_STEPS = 200_000


class Kernel:
    """A function that Numba compiles on first use."""

    may_interpret = True

    def __init__(
        self,
        function: Callable[..., Any],
        is_part: bool,
        allocates: bool,
        steps: Callable[..., float] | None = None,
        unrolls: bool = False,
    ) -> None:
        update_wrapper(self, function)
        self.function, self.is_part, self.allocates, self.unrolls = function, is_part, allocates, unrolls
        self.digest = _imports_digest(function.__module__)
        self.steps, self.steps_left = steps, float(INTERPRETED_STEPS)

    @cached_property
    def dispatcher(self) -> Any:
        from bnparam_cli.model import jit

        if self.is_part:
            return jit.part(self.function, self.allocates)
        return jit.whole(self.function, self.digest, self.unrolls)

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks of a name that compiled code calls."""
        return self.dispatcher._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        if self.is_part:
            return self.function(*arguments)
        if self.steps and self.steps_left >= 0 and Kernel.may_interpret:
            self.steps_left -= self.steps(*arguments)
            if self.steps_left >= 0:
                with np.errstate(all="ignore"):  # compiled code does not warn either
                    return self.function(*arguments)
        return self.dispatcher(*arguments)


def compiled(function: Function) -> Function:
    """For Python to call. The machine code is cached on disk."""
    return cast(Function, Kernel(function, is_part=False, allocates=True))


def compiled_unrolled(function: Function) -> Function:
    """As `compiled`, for long vectorised loops: unrolling them repays the slower compilation."""
    return cast(Function, Kernel(function, is_part=False, allocates=True, unrolls=True))


def compiled_if_long(steps: Callable[..., float], unrolls: bool = False) -> Callable[[Function], Function]:
    """As `compiled`, but run as plain Python while the calls so far are short, by `steps` of their arguments.

    Both ways must give the same bits, so such a function takes `exp` and `log` from `math` and not NumPy.
    `unrolls` is as for `compiled_unrolled`.
    """
    return cast(Any, partial(Kernel, is_part=False, allocates=True, steps=steps, unrolls=unrolls))


def inlined(function: Function) -> Function:
    """For compiled code to call: it is built into each caller."""
    return cast(Function, Kernel(function, is_part=True, allocates=True))


def in_place(function: Function) -> Function:
    """The same for a step that allocates nothing: counting references would take most of its time."""
    return cast(Function, Kernel(function, is_part=True, allocates=False))


def stop_interpreting() -> None:
    """For a process that measures time, and so must run the same code in every call."""
    Kernel.may_interpret = False


@cache
def _imports_digest(module: str) -> int:
    """Numba watches a function's own file only, yet builds in the functions and constants that it imports."""
    modules = [module]
    for name in modules:
        values = vars(sys.modules[name]).values()
        found = {
            str(value.__name__ if ismodule(value) else getattr(value, "__module__", "")) for value in values
        }
        modules += sorted(each for each in found - set(modules) if each.startswith("bnparam_cli"))
    files = [Path(__file__).with_name("jit.py"), *(sys.modules[name].__file__ for name in modules)]
    return crc32(b"".join(Path(file).read_bytes() for file in files if file))
