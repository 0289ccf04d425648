"""The project's Numba settings, and the one module that reaches below Numba's documented interface.

Numba has no public way to survive a cache that cannot be written, to renew code when an imported module
changes, to leave out reference counting or unrolling, or to compile a function only as a part of its callers.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import parent_process
from typing import Any

import numba
from llvmlite import binding as llvm
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


class _CompileNotice(event.Listener):
    """Says once why a first run is slow. Code loaded from the cache raises no event."""

    given = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("bnparam_cli")
        if ours and not self.given and parent_process() is None:
            self.given = True
            print("Compiling numerical code; later runs load it from a cache.", file=sys.stderr)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())


class _Cache(FunctionCache):
    """A cache whose failures only cost time."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, which takes longer than a small command.
        rtsys.initialize(context)
        with suppress(Exception):  # unpickling a damaged file can raise anything
            return self._load_overload(signature, context)
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, result)


class _Code(JITCodeLibrary):
    """Numba's code for one function, without the optimisation that buys nothing."""

    def _optimize_functions(self, module: Any) -> None:
        """All is optimised in full once it is linked. Until then, it is enough to make the code shorter."""
        module.data_layout = str(self.codegen.target_data)
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self.codegen._pass_builder())


class _RolledCode(_Code):
    """Code with no loop unrolled. Most loops run a few times, and their copies are slow to compile."""

    def _optimize_final_module(self) -> None:
        passes, builder = self.codegen._module_pass_manager(loop_vectorize=False, opt=0, cost="cheap")
        passes.run(self._final_module, builder)
        tuning = llvm.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization, tuning.slp_vectorization, tuning.loop_unrolling = True, False, False
        builder = llvm.create_pass_builder(self.codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


class _PartCode(_Code):
    """Code for callers to build in. Making machine code of it at each level of calls would be wasted."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _WholeCompiler(Compiler):
    code: type[_Code] = _RolledCode

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = self.code(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class _UnrollingCompiler(_WholeCompiler):
    code = _Code


class _PartCompiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        context = self.state.targetctx
        library = self.state.library = _PartCode(context.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        result = super().compile_extra(function)

        def entry_point() -> None:
            """Callers find the code by this key."""

        context.insert_user_function(entry_point, result.fndesc, [library])
        return result._replace(entry_point=entry_point)


class _Part(CPUDispatcher):
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """Compile once for a type, where Numba would compile again for each constant of it."""
        return super().get_call_template([numba.types.unliteral(each) for each in arguments], keywords)

    def add_overload(self, result: Any) -> None:
        self.overloads[tuple(result.signature.args)] = result


def whole(function: Callable[..., Any], digest: int, unrolls: bool) -> Any:
    """For Python to call. The cached code is renewed when the `digest` of its sources changes."""
    compiler = _UnrollingCompiler if unrolls else _WholeCompiler
    dispatcher = numba.njit(nogil=True, pipeline_class=compiler, **_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # no folder can be written
        dispatcher._cache = _Cache(function)
        dispatcher._cache._cache_file._source_stamp = digest
    return dispatcher


def part(function: Callable[..., Any], allocates: bool) -> Any:
    """For compiled code to build in."""
    options = {"nopython": True, "forceinline": True, "no_cpython_wrapper": True, "_nrt": allocates}
    return _Part(function, targetoptions=_OPTIONS | options, pipeline_class=_PartCompiler)
