"""A chain as one file of plain arrays, which `numpy.load` reads without pickle."""

import os
import tempfile
import zipfile
import zlib
from pathlib import Path

import numpy as np

from engine.arrays import Arrays
from engine.chain.builder import Builder
from engine.chain.chain import Chain
from engine.chain.rows import COLUMNS
from engine.errors import UserError
from engine.vectors.model import Vectors

_FORMAT = 1
# The index is left out: it is quick to build, and one from a file could not be trusted.
_KEPT = "spellings", "offsets", "flags", "tokens", "starts", "states", *COLUMNS


def save(path: Path, arrays: Arrays, vectors: Vectors | None) -> None:
    stored = {name: arrays[name] for name in _KEPT} | {"ravenry": np.array(_FORMAT)}
    stored |= {f"vectors_{name}": array for name, array in (vectors.to_arrays() if vectors else {}).items()}
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f"{path.name}.", delete_on_close=False) as file:
        np.savez(file, allow_pickle=False, **stored)
        file.close()
        os.replace(file.name, path)


def load(path: Path) -> tuple[Chain, Vectors | None]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            if archive["ravenry"] > _FORMAT:
                raise UserError(f"{path} was saved by a newer release of Ravenry. Upgrade Ravenry.")
            arrays = {name: archive[name] for name in archive}
        builder = Builder()
        builder.merge(_checked(arrays), arrays, 0)
        trained = {
            name.removeprefix("vectors_"): array for name, array in arrays.items() if "vectors_" in name
        }
        return Chain(builder.finish()), Vectors.from_arrays(trained) if trained else None
    except ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error:
        raise UserError(f"{path} is not a saved Ravenry chain, or it is damaged.") from None


def _checked(arrays: Arrays) -> Arrays:
    """Kernels check no bounds, so whatever indexes another array must be in range."""
    model, words, rows = Builder().finish(), len(arrays["flags"]), len(arrays["keys"])
    offsets, starts, tokens = arrays["offsets"], arrays["starts"], arrays["tokens"]
    if not (
        all((arrays[name].dtype, arrays[name].ndim) == (model[name].dtype, 1) for name in _KEPT)
        and all(len(arrays[name]) == rows for name in (*COLUMNS, "states"))
        and (len(offsets), len(starts)) == (words + 1, rows + 1)
        and (offsets[1], offsets[-1], starts[-1]) == (0, len(arrays["spellings"]), len(tokens) - 1)
        and all(edges[0] == 0 and (edges[1:] >= edges[:-1]).all() for edges in (offsets, starts))
        and all(((own >= 0) & (own < words)).all() for own in (tokens, arrays["speakers"]))
        and not tokens[starts].any()
        and 10 not in arrays["spellings"]
    ):
        raise ValueError
    return arrays
