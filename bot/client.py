"""The bot: builds the services, hands each cog those that it needs, and routes commands."""

import logging
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot.cogs.analysis import Analysis
from bot.cogs.bans import Bans
from bot.cogs.conversation import Conversation
from bot.cogs.erasure import Erasure
from bot.cogs.help import Help
from bot.cogs.learning import Learning
from bot.cogs.lifecycle import Lifecycle
from bot.cogs.listener import Listener
from bot.cogs.settings import ChannelSettings
from bot.cogs.speech import Speech
from bot.cogs.training import Training
from bot.commands import errors
from bot.commands.arguments import read_arguments
from bot.commands.checks import admit
from bot.commands.context import Context, Services
from bot.commands.cooldowns import Cooldowns
from bot.commands.menu import Menu
from bot.commands.sync import sync_commands
from bot.internals import Post
from bot.services import audience
from bot.services.departures import Departures
from bot.services.history.catch_up import CatchUp
from bot.services.history.job import HistoryJobs
from bot.services.history.pages import HistoryReader
from bot.services.intake import Intake
from bot.services.jobs import Jobs
from bot.services.preferences import PreferenceBook
from bot.services.prefixes import Prefixes
from bot.services.voices import Voices
from config.errors import SettingsError
from config.settings import Settings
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
            command_prefix=commands.when_mentioned,  # unused: `on_message` knows each channel's own
            help_command=None,
            intents=discord.Intents(guilds=True, messages=True, message_content=settings.read_messages),
            allowed_mentions=discord.AllowedMentions.none(),
            allowed_installs=app_commands.AppInstallationType(guild=True, user=False),
            max_messages=None,
            member_cache_flags=discord.MemberCacheFlags.none(),
            chunk_guilds_at_startup=False,
            **_sharding(settings),
        )
        self.settings, self.library = settings, library
        self.menu, self.jobs = Menu(), Jobs()
        self.preferences = preferences = PreferenceBook(library.channels)
        self.prefixes = prefixes = Prefixes(self, settings, preferences)
        self.intake = Intake(library, settings, preferences, prefixes)
        reader = HistoryReader(self, library, self.intake)
        self.catch_up = CatchUp(library, settings, preferences, self.jobs, reader)
        self.history = HistoryJobs(self, library, prefixes, self.jobs, reader)
        self.departures = Departures(self, library, preferences)
        self._services = Services(
            settings, preferences, prefixes, Voices(library, preferences, prefixes), Cooldowns()
        )

    def make_cogs(self) -> list[commands.Cog]:
        """Build every cog, in the order in which the manual lists their commands."""
        library, preferences, jobs = self.library, self.preferences, self.jobs
        speech = Speech(library)
        conversation = Conversation(self, preferences, speech)
        return [
            speech,
            Analysis(library, jobs),
            Help(self.menu),
            Training(library, jobs, self.history),
            Learning(library, self.catch_up),
            ChannelSettings(library),
            Bans(),
            Erasure(library, jobs),
            conversation,
            Listener(self, self.intake, self.catch_up, jobs, conversation),
            Lifecycle(self, library, preferences, jobs, self.catch_up, self.history),
        ]

    async def setup_hook(self) -> None:
        await self.preferences.load()
        for cog in self.make_cogs():
            await self.add_cog(cog)
        self.add_check(admit)
        self.before_invoke(read_arguments)
        self.after_invoke(Context.stop_working)
        self.tree.add_command(self.menu.root)
        self.tree.error(errors.report_stale_command)
        if self.shard_ids is None or 0 in self.shard_ids:
            await sync_commands(self)

    def add_command(self, command: Any, /) -> None:
        """Mount a cog's command under /markov. A group of discord.py's own could not span several cogs."""
        self.menu.add(command)

    async def get_context(
        self, origin: discord.Message | discord.Interaction, /, *, cls: Any = Context
    ) -> Any:
        ctx = await super().get_context(origin, cls=cls)
        ctx.services, ctx.menu = self._services, self.menu
        return ctx

    async def on_message(self, message: discord.Message, /) -> None:
        """Run a typed command."""
        if self.jobs.stopping or not (audience.is_known(message.channel) and Post.of(message).is_speech):
            return
        if (text := self.prefixes.command_in(audience.home_of(message.channel), message.content)) is not None:
            ctx = await self.get_context(message)
            ctx.invoked_with, ctx.command, ctx.text = self.menu.find(text)
            await self.invoke(ctx)

    async def on_command_error(self, ctx: Any, error: commands.CommandError, /) -> None:
        await errors.report(ctx, error)

    async def on_ready(self) -> None:
        log.info("Ready as %s; servers: %d.", self.user, len(self.guilds))

    @property
    def invite_link(self) -> str:
        return discord.utils.oauth_url(self.application_id or 0, permissions=PERMISSIONS)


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
