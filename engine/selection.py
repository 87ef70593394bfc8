"""Which messages a voice speaks from. A channel, a server, a member, a character and a blend are all this."""

from dataclasses import dataclass, replace
from enum import IntFlag
from functools import cached_property
from typing import NamedTuple, Self

from engine.keys import ChainKey
from engine.messages import Kind


class Content(IntFlag):
    """The sorts of message in a chain, which may have different audiences."""

    BOOKS = 1  # from a file, and not chat
    EXPORTS = 2  # chat from a file
    HEARD = 4  # read from Discord by the bot
    FILES = BOOKS | EXPORTS
    ALL = FILES | HEARD

    @classmethod
    def of_file(cls, kind: int) -> Content:
        return cls.EXPORTS if kind == Kind.CHAT else cls.BOOKS


class Scope(NamedTuple):
    key: ChainKey
    content: Content = Content.ALL
    channels: frozenset[int] | None = None  # of a server's named chain: whose uploads of chat may speak


@dataclass(frozen=True)
class Part:
    """Messages that speak as one text: those of one chain, or of several channels of one `server`."""

    scopes: tuple[Scope, ...]
    server: int = 0
    member: int = 0  # only this verified author's
    speaker: str = ""  # only what a file gives to this character, as a user typed the name
    weight: float = 1.0  # its share of a blend

    @cached_property
    def key(self) -> ChainKey:
        """The index that serves it."""
        return ChainKey.of_server(self.server) if self.server else self.scopes[0].key

    @cached_property
    def chains(self) -> frozenset[ChainKey]:
        return frozenset(scope.key for scope in self.scopes)

    @cached_property
    def is_whole(self) -> bool:
        """Whether it takes every message of its chains."""
        return not (self.member or self.speaker) and all(scope == Scope(scope.key) for scope in self.scopes)


@dataclass(frozen=True)
class Selection:
    parts: tuple[Part, ...]

    @classmethod
    def of(cls, key: ChainKey, content: Content = Content.ALL, member: int = 0, speaker: str = "") -> Self:
        return cls((Part((Scope(key, content),), member=member, speaker=speaker),))

    @property
    def key(self) -> ChainKey:
        """That of its first part."""
        return self.parts[0].key

    def moved_to(self, key: ChainKey) -> Self:
        """The same speakers and weights, in another chain."""
        return type(self)(tuple(replace(part, scopes=(Scope(key),), server=0) for part in self.parts))

    def narrowed(self, member: int = 0, speaker: str = "") -> Self:
        """The same text, as far as one member wrote it or one character speaks it."""
        return type(self)(
            tuple(replace(part, member=member or part.member, speaker=speaker) for part in self.parts)
        )
