"""How every numba kernel is compiled and cached.

This is the one module that touches numba's undocumented parts; tests/test_jit.py fails if they change.
"""

import contextlib
import functools
import hashlib
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.core import compiler, event, serialize, types
from numba.core.caching import NullCache
from numba.core.runtime import rtsys

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^(?:lazy )?from (engine[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_ALWAYS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
_CHECKSUM = hashlib.sha256().digest_size


@functools.cache
def source_stamp(module: str) -> str:
    """A digest of a module and of all that it imports from the engine, whose code its kernels may hold."""
    try:
        source = _ROOT.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    except OSError:  # a package, or a name within a module
        return ""
    digest = hashlib.sha256(source)
    for package, names in _IMPORT.findall(source):
        inner = [b"%b.%b" % (package, name) for name in re.findall(rb"\b[a-z_]+\b", names)]
        for imported in [package] if source_stamp(package.decode()) else inner:
            digest.update(source_stamp(imported.decode()).encode())
    return digest.hexdigest()[:12]


def cache_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("ravenry"))


class _Cache(NullCache):
    """Keeps each compiled kernel in one file with a checksum, wherever the program is installed.

    numba's own cache runs stale code after a change to a kernel in another file, crashes on a damaged file,
    and imports the whole compiler before it loads anything, which adds a quarter to `markov say`.
    """

    def __init__(self, function: Callable[..., Any], allocates: bool) -> None:
        self._function, self._allocates = function, allocates

    def _path(self, signature: Any, context: Any) -> Path:
        module = self._function.__module__
        target = signature, context.codegen().magic_tuple(), numba.__version__, sys.implementation.cache_tag
        variant = hashlib.sha256(repr(target).encode()).hexdigest()[:16]
        return cache_folder() / f"{module}-{source_stamp(module)}" / f"{self._function.__name__}-{variant}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            stored = self._path(sig, target_context).read_bytes()
        except OSError:
            return None
        if hashlib.sha256(stored[_CHECKSUM:]).digest() != stored[:_CHECKSUM]:
            return None
        if self._allocates:
            rtsys.initialize(target_context)
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(stored[_CHECKSUM:]))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals or not source_stamp(self._function.__module__):
            return
        path, data = self._path(sig, cres.target_context), serialize.dumps(cres._reduce())
        with contextlib.suppress(OSError):  # a full or read-only disk: the next run compiles again
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(uuid.uuid4().hex)
            partial.write_bytes(hashlib.sha256(data).digest() + data)
            partial.replace(path)


def compiled[Function: Callable[..., Any]](
    nogil: bool = True, **options: Any
) -> Callable[[Function], Function]:
    """Compile on first use, without the GIL, and keep the machine code in the user's cache folder."""

    def decorate(function: Function) -> Function:
        dispatcher: Any = numba.njit(nogil=nogil, **_ALWAYS, **options)(function)
        dispatcher._cache = _Cache(function, options.get("_nrt", True))
        # A kernel would otherwise be compiled again for each constant that another passes to it.
        template = dispatcher.get_call_template
        dispatcher.get_call_template = lambda args, kws: template(tuple(map(types.unliteral, args)), kws)
        return cast(Function, dispatcher)

    return decorate


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that works in the arrays it is given. Allocating none spares it reference counts."""
    return cast(Function, compiled(_nrt=False)(function))


def brief_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that keeps the GIL, as it ends in less time than a busy process takes to hand that back."""
    return cast(Function, compiled(_nrt=False, nogil=False)(function))


def on_first_compile(notify: Callable[[], None]) -> None:
    """Call `notify` once when a kernel is not in the cache, so that a front end can explain the wait."""
    once = functools.cache(notify)

    class Listener(event.Listener):
        def on_start(self, event: Any) -> None:
            once()

        def on_end(self, event: Any) -> None:
            pass

    event.register("numba:compile", Listener())
