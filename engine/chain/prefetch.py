"""A pass over an order jumps all over the text. Asking for memory early hides most of the wait."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from engine.jit import kernel

_AHEAD = 24


def _declare(typing: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(3), number(1)])

    return types.void(array, types.intp), generate


_prefetch: Any = extending.intrinsic(_declare)


@kernel
def fetch_ahead(array: np.ndarray, order: np.ndarray, rank: int, step: int) -> None:
    """Starts fetching the item that a pass now at order[rank] will want soon. A wrong guess is harmless."""
    _prefetch(array, abs(order[max(0, min(rank + step * _AHEAD, len(order) - 1))]))
