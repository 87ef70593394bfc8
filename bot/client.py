"""The bot: builds the services, hands each cog those that it needs, and routes commands."""

import asyncio
import logging
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot import internals
from bot.cogs.analysis import Analysis
from bot.cogs.bans import Bans
from bot.cogs.characters import Characters
from bot.cogs.conversation import Conversation
from bot.cogs.erasure import Erasure
from bot.cogs.help import Help
from bot.cogs.learning import Learning
from bot.cogs.lifecycle import Lifecycle
from bot.cogs.listener import Listener
from bot.cogs.rights import Rights
from bot.cogs.settings import ChannelSettings
from bot.cogs.setup import Setup
from bot.cogs.sources import Sources
from bot.cogs.speech import Speech
from bot.cogs.training import Training
from bot.cogs.voice import VoiceChoice
from bot.commands import errors
from bot.commands.arguments import read_arguments
from bot.commands.buttons import SentenceButton
from bot.commands.checks import admit
from bot.commands.context import Context, Services
from bot.commands.cooldowns import Cooldowns
from bot.commands.menu import Menu
from bot.commands.sentences import Sentences
from bot.commands.sync import sync_commands
from bot.internals import Post
from bot.services import audience
from bot.services.audit import AuditLog
from bot.services.coverage import Coverage
from bot.services.departures import Departures
from bot.services.enrolment import Enrolment
from bot.services.history.catch_up import CatchUp
from bot.services.history.job import HistoryJobs
from bot.services.history.pages import HistoryReader
from bot.services.intake import Intake
from bot.services.jobs import Jobs
from bot.services.outbox import Outbox
from bot.services.preferences import PreferenceBook
from bot.services.prefixes import Prefixes
from bot.services.retention import Retention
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
    embed_links=True,
    add_reactions=True,
    external_emojis=True,
)


class Ravenry(commands.AutoShardedBot):
    def __init__(self, settings: Settings, library: Library) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        super().__init__(
            command_prefix=commands.when_mentioned,  # unused: `on_message` knows each channel's own
            help_command=None,
            intents=discord.Intents(
                guilds=True, messages=True, expressions=True, message_content=settings.read_messages
            ),
            allowed_mentions=discord.AllowedMentions.none(),
            allowed_installs=app_commands.AppInstallationType(guild=True, user=False),
            max_messages=None,
            member_cache_flags=discord.MemberCacheFlags.none(),
            chunk_guilds_at_startup=False,
            **_sharding(settings),
        )
        self.settings, self.library = settings, library
        self.menu, self.jobs, self.compiled = Menu(), Jobs(), asyncio.Event()
        self.compiled.set()  # cleared while a first start compiles the engine
        self.preferences = preferences = PreferenceBook(library.channels)
        self.prefixes = prefixes = Prefixes(self, settings, preferences)
        coverage = Coverage(settings, preferences)
        self.intake = Intake(library, settings, preferences, prefixes, coverage)
        reader = HistoryReader(self, library, self.intake)
        self.catch_up = CatchUp(self, library, coverage, preferences, self.jobs, reader)
        self.history = HistoryJobs(self, library, preferences, prefixes, coverage, self.jobs, reader)
        self.departures = Departures(self, library, preferences)
        self.retention = Retention(self, library, preferences, coverage)
        self.lifecycle = Lifecycle(
            self,
            library,
            preferences,
            self.jobs,
            self.catch_up,
            self.history,
            self.retention,
            self.departures,
        )
        self._enrolment = Enrolment(library, preferences, coverage, self.catch_up)
        voices, audit = Voices(library, preferences, prefixes), AuditLog(preferences, self.jobs)
        self._services = Services(
            settings,
            preferences,
            prefixes,
            coverage,
            voices,
            audit,
            self.menu,
            Cooldowns(),
            Outbox(),
            self.compiled,
        )

    def make_cogs(self) -> list[commands.Cog]:
        """Build every cog, in the order in which the manual lists their commands."""
        library, preferences, jobs, sentences = self.library, self.preferences, self.jobs, Sentences()
        conversation = Conversation(self, library, preferences, sentences)
        training = Training(library, jobs, self.history, self._enrolment)
        return [
            Speech(sentences),
            Characters(sentences),
            Sources(sentences),
            Analysis(library, jobs),
            Help(self.menu),
            Rights(library),
            Setup(preferences, self.prefixes, self._enrolment, training),
            training,
            Learning(self._enrolment),
            VoiceChoice(library, self._services.voices),
            ChannelSettings(self.retention),
            Bans(library),
            Erasure(library, self.history),
            conversation,
            Listener(self, self.intake, self.catch_up, jobs, conversation, preferences),
            self.lifecycle,
        ]

    async def setup_hook(self) -> None:
        await self.preferences.load()
        await self.departures.claim_new_database()
        for cog in self.make_cogs():
            await self.add_cog(cog)
            if isinstance(cog, Sources):
                self.tree.add_command(cog.context_menu)
        self.add_dynamic_items(SentenceButton)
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
        ctx.services = self._services
        return ctx

    def click_context(self, interaction: discord.Interaction, message: discord.Message) -> Context:
        ctx = internals.click_context(Context, interaction, message)
        ctx.services = self._services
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

    def serves(self, guild: int) -> bool:
        """Whether a server is on one of this process's shards."""
        return self.shard_ids is None or (guild >> 22) % (self.shard_count or 1) in self.shard_ids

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
