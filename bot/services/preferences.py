"""What each channel and server has chosen, kept in memory because every message needs it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import discord
from discord.abc import GuildChannel

from engine.chain.bans import BanList
from engine.library import ChannelStore, Record

Scope = GuildChannel | discord.Guild
# A channel's id, a chain's key, or a list of sources with their weights; None is the channel's own chain.
Use = int | str | list[list[Any]] | None

LISTS = "bans", "ban_prefixes", "blocked"  # a channel's and its server's add up


@dataclass(frozen=True)
class Preferences:
    """A server's, or those in force in a channel: its own, and otherwise its server's."""

    guild: int = 0
    use: Use = None
    k: int | None = None
    alpha: float = 0.0
    chance: float = 0.0  # percent
    cooldown: float | None = None  # seconds; None allows short bursts
    imitation: bool = True
    prefix: str = ""
    talk: str = "yes"
    users: int = 0  # the role that may use the bot; 0 for everyone
    keep: int = 0  # seconds for which chat is kept; 0 for ever
    gap: int = 0  # seconds between unprompted messages
    gifs: bool = False
    bans: Sequence[str] = ()
    ban_prefixes: Sequence[str] = ()
    blocked: Sequence[int] = ()
    learning_since: int = 0  # the id of the command that switched learning on; see `Coverage`

    # A channel's alone.
    heard_until: int = 0  # every message up to this id is stored, so catching up starts here
    has_read: bool = False  # the chain may hold messages that the bot itself read

    # A server's alone.
    everyone: int = 0  # the role that counts as everyone, on a gated server
    moderators: int = 0
    log: int = 0
    slurs: bool = False
    joined: bool = False  # the bot's user was a member, when last seen
    greeted: bool = False
    noticed: bool = False  # members have been told that the server is learned from

    @cached_property
    def ban_list(self) -> BanList:
        return BanList(frozenset(self.bans), frozenset(self.ban_prefixes), not self.slurs)

    def has_own_bans(self, beside: Preferences) -> bool:
        """Whether it may ban something that another channel of its server does not."""
        return bool(self.guild) and (self.bans, self.ban_prefixes) != (beside.bans, beside.ban_prefixes)


_DEFAULTS = Preferences()
_FIELDS = {field.name for field in fields(Preferences)}


class PreferenceBook:
    def __init__(self, store: ChannelStore) -> None:
        self._store = store
        self._channels: dict[int, Record] = {}
        self._servers: dict[int, Record] = {}
        self._guilds: dict[int, set[int]] = {}
        self._in_force: dict[tuple[int, int], Preferences] = {}
        self._lock = asyncio.Lock()  # or a slow read could undo a later change
        self._revising = asyncio.Lock()

    def __getitem__(self, channel: int) -> Preferences:
        """Those in force in a channel, if anything is stored for it."""
        return self._merged(record.guild, channel) if (record := self._channels.get(channel)) else _DEFAULTS

    def of(self, scope: Scope | None) -> Preferences:
        if isinstance(scope, discord.Guild):
            return self.of_server(scope.id)
        return self._merged(scope.guild.id, scope.id) if scope else _DEFAULTS

    def of_server(self, guild: int) -> Preferences:
        return self._merged(guild, 0)

    def own(self, scope: Scope) -> Mapping[str, Any]:
        """What has been set for just this channel or server."""
        record = (self._servers if isinstance(scope, discord.Guild) else self._channels).get(scope.id)
        return record.fields if record else {}

    def channels_of(self, guild: int) -> list[int]:
        return sorted(self._guilds.get(guild, ()))

    def _merged(self, guild: int, channel: int) -> Preferences:
        if not (found := self._in_force.get((guild, channel))):
            layers = [each.fields for each in (self._servers.get(guild), self._channels.get(channel)) if each]
            # A newer release, overlapping with this one in a deploy, may store more.
            known = {name: value for layer in layers for name, value in layer.items() if name in _FIELDS}
            known |= {name: [each for layer in layers for each in layer.get(name, ())] for name in LISTS}
            found = self._in_force[guild, channel] = Preferences(guild, **known)
        return found

    async def load(self) -> None:
        """Also picks up what another process or a restore has changed."""
        async with self._lock:
            channels, servers = await self._store.all_settings()
            self._channels, self._servers, self._guilds = {}, {}, {}
            self._keep(channels, False)
            self._keep(servers, True)

    async def change(self, scope: Scope, **changes: Any) -> None:
        """With no changes, it still records which server a channel belongs to."""
        if isinstance(scope, discord.Guild):
            await self.change_servers([scope.id], **changes)
        else:
            await self.change_channels([scope], **changes)

    async def change_channels(self, channels: Sequence[GuildChannel], **changes: Any) -> None:
        await self._write([Record(channel.id, channel.guild.id, changes) for channel in channels], False)

    async def change_servers(self, guilds: Sequence[int], **changes: Any) -> None:
        await self._write([Record(guild, guild, changes) for guild in guilds], True)

    async def revise(self, scope: Scope, **revisions: Callable[[set[Any]], set[Any]]) -> None:
        """Change some of a scope's own LISTS."""
        async with self._revising:
            own = self.own(scope)
            await self.change(
                scope, **{name: sorted(each(set(own.get(name, ())))) for name, each in revisions.items()}
            )

    async def mark_heard(self, newest: Mapping[int, int]) -> None:
        records = [
            Record(channel, self[channel].guild, {"heard_until": message})
            for channel, message in newest.items()
            if self[channel].learning_since and message > self[channel].heard_until
        ]
        await self._write(records, False)

    def drop(self, channel: int) -> None:
        """Call before erasing a channel, so that nothing more is learned or stored for it."""
        if record := self._channels.pop(channel, None):
            self._guilds[record.guild].discard(channel)
            self._in_force.pop((record.guild, channel), None)

    async def _write(self, changes: list[Record], of_servers: bool) -> None:
        for first in range(0, len(changes), 200):
            async with self._lock:
                self._keep(
                    await self._store.change_settings(changes[first : first + 200], of_servers), of_servers
                )

    def _keep(self, records: list[Record], of_servers: bool) -> None:
        for record in records:
            (self._servers if of_servers else self._channels)[record.channel] = record
            if not of_servers:
                self._guilds.setdefault(record.guild, set()).add(record.channel)
        self._in_force = {}
