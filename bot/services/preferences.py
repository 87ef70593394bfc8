"""What each channel has chosen, kept in memory because every message needs it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from discord.abc import GuildChannel

from engine.library import ChannelStore, Record


@dataclass(frozen=True, slots=True)
class Preferences:
    guild: int = 0
    learning_since: int = 0  # the id of the command that switched learning on; 0 while it is off
    heard_until: int = 0  # every message up to this id is stored, so catching up starts here
    has_read: bool = False  # the chain may hold messages that the bot itself read
    use: int | str | None = None
    bans: Sequence[str] = ()
    k: int | None = None
    alpha: float = 0.0
    chance: float = 0.0  # percent
    cooldown: float | None = None  # seconds; None allows short bursts
    imitation: bool = True
    prefix: str = ""


_UNSET = Preferences()
_FIELDS = {field.name for field in fields(Preferences)}


class PreferenceBook:
    def __init__(self, store: ChannelStore) -> None:
        self._records = store
        self._channels: dict[int, Preferences] = {}
        self._guilds: dict[int, set[int]] = {}
        self._lock = asyncio.Lock()  # or a slow read could undo a later change
        self._revising = asyncio.Lock()

    def __getitem__(self, channel: int) -> Preferences:
        return self._channels.get(channel, _UNSET)

    def of(self, home: GuildChannel | None) -> Preferences:
        return self[home.id] if home else _UNSET

    def channels_of(self, guild: int) -> list[int]:
        return sorted(self._guilds.get(guild, ()))

    async def load(self) -> None:
        """Also picks up what another process or a restore has changed."""
        async with self._lock:
            records = await self._records.all_settings()
            self._channels, self._guilds = {}, {}
            self._keep(records)

    async def change(self, channel: GuildChannel, **changes: Any) -> None:
        """With no changes, it still records which server the channel belongs to."""
        await self._store([Record(channel.id, channel.guild.id, changes)])

    async def revise_bans(self, channel: GuildChannel, revise: Callable[[set[str]], set[str]]) -> None:
        async with self._revising:
            await self.change(channel, bans=sorted(revise(set(self[channel.id].bans))))

    async def mark_heard(self, newest: Mapping[int, int]) -> None:
        records = [
            Record(channel, self[channel].guild, {"heard_until": message})
            for channel, message in newest.items()
            if self[channel].learning_since and message > self[channel].heard_until
        ]
        for first in range(0, len(records), 200):
            await self._store(records[first : first + 200])

    def drop(self, channel: int) -> None:
        """Call before erasing a channel, so that nothing more is learned or stored for it."""
        self._guilds.get(self._channels.pop(channel, _UNSET).guild, set()).discard(channel)

    async def _store(self, changes: list[Record]) -> None:
        async with self._lock:
            self._keep(await self._records.change_settings(changes))

    def _keep(self, records: list[Record]) -> None:
        for channel, guild, stored in records:
            # A newer release, overlapping with this one in a deploy, may store more.
            known = {name: value for name, value in stored.items() if name in _FIELDS}
            self._channels[channel] = Preferences(guild, **known)
            self._guilds.setdefault(guild, set()).add(channel)
