"""The bot, and the state that its commands and listeners share."""

import logging
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot import failures, prefix
from bot.cogs.lifecycle import Lifecycle
from bot.cogs.listening import Listening
from bot.context import Context
from bot.cooldowns import Cooldowns
from bot.history.catching_up import CatchUp
from bot.jobs import Jobs
from bot.menu import Menu
from bot.preferences import PreferenceBook
from bot.recent import Recent
from bot.syncing import sync_commands
from config.errors import SettingsError
from config.settings import Settings
from engine.keys import ChainKey
from engine.library import Library

log = logging.getLogger(__name__)

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    send_messages_in_threads=True,
    read_message_history=True,
    attach_files=True,
)


class Ravenry(commands.AutoShardedBot):
    def __init__(self, settings: Settings, library: Library) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        super().__init__(
            command_prefix=commands.when_mentioned,  # unused: `Listening` knows each channel's own
            help_command=None,
            intents=discord.Intents(guilds=True, messages=True, message_content=settings.read_messages),
            allowed_mentions=discord.AllowedMentions.none(),
            allowed_installs=app_commands.AppInstallationType(guild=True, user=False),
            max_messages=None,
            member_cache_flags=discord.MemberCacheFlags.none(),
            chunk_guilds_at_startup=False,
            **_sharding(settings),
        )
        self.settings = settings
        self.library = library
        self.menu = Menu()
        self.preferences = PreferenceBook(library.channels)
        self.cooldowns = Cooldowns()
        self.jobs = Jobs()
        self.catch_up = CatchUp(self)
        self.last_said: Recent[int, tuple[ChainKey, int, str]] = Recent(5000)  # see `sources`

    async def setup_hook(self) -> None:
        await self.preferences.load()
        self.tree.add_command(self.menu.root)
        self.tree.error(failures.report_stale_command)
        self.before_invoke(prefix.before_slash)
        await self.add_cog(Listening(self))
        await self.add_cog(Lifecycle(self))
        if self.shard_ids is None or 0 in self.shard_ids:
            await sync_commands(self)

    async def get_context(
        self, origin: discord.Message | discord.Interaction, /, *, cls: Any = Context
    ) -> Any:
        return await super().get_context(origin, cls=cls)

    async def on_command_error(self, ctx: Any, error: commands.CommandError, /) -> None:
        await failures.report(ctx, error)

    async def on_ready(self) -> None:
        log.info("Ready as %s; servers: %d.", self.user, len(self.guilds))

    @property
    def invite_link(self) -> str:
        return discord.utils.oauth_url(self.application_id or 0, permissions=PERMISSIONS)

    def shard_of(self, guild: int) -> int:
        return (guild >> 22) % (self.shard_count or 1)

    def prefix_in(self, channel: int) -> str:
        return self.preferences[channel].prefix or self.settings.prefix

    def typed_in(self, channel: int) -> str:
        """What a command starts with there, for replies that name one."""
        return self.prefix_in(channel) if self.settings.read_messages else "/markov"


def _sharding(settings: Settings) -> dict[str, Any]:
    if not settings.shards:
        return {"shard_count": settings.shard_count}
    first, _, last = settings.shards.partition("-")
    ids = range(int(first), int(last or first) + 1)
    if not ids or ids[-1] >= (settings.shard_count or 0):
        raise SettingsError(
            "MARKOV_SHARDS must be a range such as 0-3, below the total in MARKOV_SHARD_COUNT."
        )
    return {"shard_count": settings.shard_count, "shard_ids": list(ids)}
