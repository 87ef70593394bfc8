"""One request, by prefix, slash or mention: where it was made, and how it is answered."""

import asyncio
import logging
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import discord
from discord.abc import GuildChannel
from discord.ext import commands

from bot import markdown
from bot.commands.command import Command, Trait
from bot.commands.cooldowns import Cooldowns
from bot.commands.menu import Menu
from bot.services import audience
from bot.services.preferences import PreferenceBook, Preferences
from bot.services.prefixes import Prefixes
from bot.services.voices import Voices
from config.settings import Settings
from engine.chain.bans import bans_of
from engine.errors import UserError
from engine.keys import SAMPLE
from engine.library import AsyncVoice

log = logging.getLogger(__name__)

_PATIENCE = 0.4  # seconds before the bot shows that it is working; an interaction allows three
_TYPING_LASTS = 8


class Services(NamedTuple):
    """What every request needs. A cog is given the rest."""

    settings: Settings
    preferences: PreferenceBook
    prefixes: Prefixes
    voices: Voices
    cooldowns: Cooldowns


class Context(commands.Context[commands.AutoShardedBot]):
    services: Services
    menu: Menu
    command: Command
    text = ""  # what was typed after the command's name
    unprompted = False
    _timer: asyncio.TimerHandle | None = None
    _working: asyncio.Task[None] | None = None
    _answered = False

    @cached_property
    def home(self) -> GuildChannel | None:
        return audience.home_of(self.channel)

    @property
    def managed(self) -> GuildChannel:
        """The home of a command that needs Manage Channels, which `admit` has found."""
        assert self.home
        return self.home

    @property
    def home_id(self) -> int:
        return self.home.id if self.home else 0

    @property
    def server(self) -> int:
        """A direct message counts as a server of its own."""
        return (self.guild or self.channel).id

    @property
    def preferences(self) -> Preferences:
        return self.services.preferences.of(self.home)

    @property
    def typed(self) -> str:
        return "/markov" if self.interaction else self.services.prefixes.typed(self.home)

    @property
    def is_manager(self) -> bool:
        member = self.author
        if self.home and self.interaction:
            return self.interaction.permissions.manage_channels
        return bool(
            self.home
            and isinstance(member, discord.Member)
            and self.home.permissions_for(member).manage_channels
        )

    @cached_property
    def granted(self) -> discord.Permissions:
        """What the bot may do here."""
        if self.interaction:
            return self.interaction.app_permissions
        return self.channel.permissions_for(self.home.guild.me) if self.home else discord.Permissions.all()

    @property
    def can_post(self) -> bool:
        """Asked before posting, because Discord bans an address that it often has to refuse."""
        in_thread = isinstance(self.channel, discord.Thread)
        return self.granted.send_messages_in_threads if in_thread else self.granted.send_messages

    def cool_down(self, apart: bool) -> None:
        """Count a request. One that is `apart` keeps the default, so that no channel holds up an opt-out."""
        cooldown = None if apart and self.preferences.cooldown else self.preferences.cooldown
        asker = self.author.id, self.home_id, apart
        self.services.cooldowns.take(asker, cooldown, self.message.created_at.timestamp())

    def start_working(self) -> None:
        """Show that the bot is at work, unless the answer comes in a moment."""
        if self.interaction or self.can_post:
            self._timer = asyncio.get_running_loop().call_later(_PATIENCE, self._start_showing)

    def _start_showing(self) -> None:
        self._working = asyncio.create_task(self._show_working())

    async def _show_working(self) -> None:
        with suppress(discord.HTTPException, OSError):
            if self.interaction:
                await self.interaction.response.defer(ephemeral=Trait.PRIVATE in self.command.traits)
                return
            while True:
                await self.channel.typing()
                await asyncio.sleep(_TYPING_LASTS)

    async def stop_working(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._working and self.interaction:
            await self._working  # an answer must not race the deferral
        elif self._working:
            self._working.cancel()

    async def answer(self, text: str, *, private: bool = False, **extras: Any) -> discord.Message | None:
        """Posts Markdown. Only an interaction can be answered in private."""
        await self.stop_working()
        if self.interaction:
            extras["ephemeral"] = private or Trait.PRIVATE in self.command.traits
        elif not self.can_post:
            log.warning("The bot needs Send Messages to answer in channel %d.", self.channel.id)
            return None
        else:
            if self.granted.read_message_history:
                extras["reference"] = self.message.to_reference(fail_if_not_exists=False)
            if not self._answered:
                # Discord posts one message a nonce, so processes that overlap in a deploy answer once.
                extras["nonce"] = self.message.id
        self._answered = True
        return await self.send(markdown.fit(text), suppress_embeds=True, **extras)

    async def post_progress(self, text: str) -> discord.Message:
        """Post a job's message. It is an ordinary one, as an interaction's expires."""
        if self.interaction and self.can_post:
            await self.answer("Started. The next message shows how it goes.", private=True)
            return await self.channel.send(text, suppress_embeds=True)
        if self.can_post and (message := await self.answer(text)):
            return message
        raise UserError("I need the Send Messages permission here, to show how that goes.")

    def voice(self, words: str = "") -> AsyncVoice:
        """What speaks here. `words` are the asker's, which the answer may repeat."""
        choice = self.services.voices.choose(self.home)
        if not bans_of(frozenset(choice.bans)).allow(words):
            raise UserError("That is banned here. Try other words.")
        return self.services.voices.open(choice, self.server)

    def notes_on(self, voice: AsyncVoice) -> list[str]:
        if voice.key != SAMPLE:
            return []
        return [f"From the built-in sample. `{self.typed} help train` shows how to teach me."]
