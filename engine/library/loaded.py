"""An index in memory, and which stored chains it shows."""

import time
from dataclasses import dataclass, field
from typing import Self

from engine.arrays import Arrays
from engine.chain.chain import Chain
from engine.keys import ChainKey
from engine.library.spill import Spilled
from engine.store.chains import ChainState, Stamp
from engine.store.events import Event
from engine.store.sources import StoredFile
from engine.vectors.model import Vectors

_OBJECTS = 24_000  # bytes that a spilled chain keeps in memory


@dataclass
class Member:
    """One stored chain within an index."""

    state: ChainState
    slot: int = 0
    ahead: dict[int, bytes] = field(default_factory=dict)  # messages that are shown but not stored yet
    files: tuple[int, list[StoredFile]] | None = None  # with the version at which they were listed


@dataclass
class Loaded:
    """One chain, all that has been asked for of a server's channels, or with no members the sample."""

    chain: Chain
    members: dict[ChainKey, Member]
    built: list[ChainState]  # by slot, the members as its built arrays show them
    unsaved: Arrays | None = None  # those arrays, if the store lacks them
    built_at: float = field(default_factory=time.monotonic)
    vectors: tuple[int, Vectors] | None = None  # with their stamp
    asked: frozenset[ChainKey] = frozenset()  # its members, and the chains that had no text
    spilled: Spilled | None = None  # the file that its arrays lie in
    checked: int = 0  # the cache's moment at which it last began to be brought up to date
    leniently: bool = False  # and whether that could leave new messages out
    stamp: Stamp | None = None  # of the store as it shows it
    shown: list[Event] = field(default_factory=list)  # the waiting events that are laid over it
    updated_at: float = 0.0
    opened_at: float = field(default_factory=time.monotonic)

    @classmethod
    def of(cls, chain: Chain, states: list[ChainState], unsaved: Arrays | None = None) -> Self:
        members = {state.key: Member(state, slot) for slot, state in enumerate(states)}
        return cls(chain, members, states, unsaved, asked=frozenset(members))

    @property
    def nbytes(self) -> int:
        """In memory."""
        held = self.chain.memory((self.unsaved or {}).values()) + (
            self.vectors[1].nbytes if self.vectors else 0
        )
        return max(0, held - self.spilled.nbytes) + _OBJECTS if self.spilled else held
