"""The things that a test holds: users, guilds, channels and messages."""

import time
from dataclasses import dataclass, field
from typing import Any

from tests.standin.history import History

Json = dict[str, Any]


@dataclass(frozen=True)
class User:
    id: int
    name: str
    bot: bool = False

    @property
    def mention(self) -> str:
        return f"<@{self.id}>"


@dataclass(eq=False)
class Guild:
    id: int
    name: str
    channels: list[Channel] = field(default_factory=list, repr=False)


@dataclass(eq=False)
class Channel:
    """A text channel, or a public thread if it has a parent."""

    id: int
    name: str
    guild: Guild
    parent: Channel | None = None
    archived: bool = False
    fields: Json = field(default_factory=dict, repr=False)  # more of Discord's own
    history: History = field(default_factory=History, repr=False)
    # By message id, the fields that few messages have: attachments, embeds, a reference, an edit time.
    extras: dict[int, Json] = field(default_factory=dict, repr=False)


@dataclass(eq=False)
class Message:
    """A message as it stood when it was posted or edited."""

    id: int
    channel: Channel = field(repr=False)
    author: User
    text: str
    reply_to: int | None = None
    edited: bool = False
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    request: Json = field(default_factory=dict, repr=False)  # As the bot sent it: allowed_mentions, flags...
    at: float = field(default_factory=time.perf_counter)
    latency: float | None = None  # Seconds since the question, on a reply that `ask` returned.
