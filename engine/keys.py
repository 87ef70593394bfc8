"""How a chain is named."""

import re
from functools import lru_cache
from typing import Self

from engine.errors import UserError


class ChainKey(str):
    """A chain's stored name: `#CHANNEL`, an installed `name`, a server's own `SERVER/name`, or `@SERVER`."""

    __slots__ = ()

    @classmethod
    @lru_cache(maxsize=4096)
    def of_channel(cls, channel: int) -> Self:
        return cls(f"#{channel}")

    @classmethod
    def of_server(cls, server: int) -> Self:
        """All of a server's channels together. It stores no message of its own, only vectors."""
        return cls(f"@{server}")

    @classmethod
    def named(cls, text: str, server: int = 0) -> Self:
        """Check a typed name, of an installed chain or of one that belongs to `server`."""
        name = text.strip().casefold()
        if not re.fullmatch(r"\w[\w.-]{0,39}", name) or name == "here":
            raise UserError(
                f"“{text[:40]}” cannot name a chain. Use up to 40 letters, digits, dots and dashes, "
                "but not “here”."
            )
        return cls(f"{server}/{name}" if server else name)

    @property
    def channel(self) -> int:
        """The channel whose own chain this is, or 0."""
        return int(self[1:]) if self[0] == "#" else 0

    @property
    def server(self) -> int:
        """The server whose channels these are together, or 0."""
        return int(self[1:]) if self[0] == "@" else 0

    @property
    def name(self) -> str:
        """What users call a named chain, or "" for any other."""
        return "" if self[0] in "#@(" else self.rpartition("/")[2]

    @property
    def is_installed(self) -> bool:
        """Whether it is the operator's, which every server can name."""
        return self.name == self


DEFAULT = ChainKey("default")
SAMPLE = ChainKey("(sample)")  # the built-in text, which is not stored
