"""Markov chains of any order, from text or files, with no database. See docs/python.md."""

from engine.chain.analysis import Matrix
from engine.errors import NoChainError, NoVectorsError, UnknownWordError, UserError
from ravenry.chain import Chain, Line
lazy from engine.chain.model import Score

__all__ = [
    "Chain",
    "Line",
    "Matrix",
    "NoChainError",
    "NoVectorsError",
    "Score",
    "UnknownWordError",
    "UserError",
]
