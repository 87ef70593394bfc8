"""One request, by prefix, slash or mention: who may make it, and how it is answered."""

import asyncio
import logging
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

import discord
from discord.abc import GuildChannel
from discord.ext import commands

from bot import audience, markdown
from bot.choosing import choose
from bot.preferences import Preferences
from engine.chain.bans import bans_of
from engine.errors import UserError
from engine.keys import SAMPLE
from engine.library import AsyncVoice
from engine.selection import Selection

if TYPE_CHECKING:
    from bot.client import Ravenry  # noqa: F401

log = logging.getLogger(__name__)

_PATIENCE = 0.4  # seconds before the bot shows that it is working; an interaction allows three
_TYPING_LASTS = 8


class NotAllowed(commands.CheckFailure):
    """Its message is for the asker."""


class Context(commands.Context["Ravenry"]):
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
        return self.bot.preferences[self.home_id]

    @property
    def typed(self) -> str:
        return "/markov" if self.interaction else self.bot.typed_in(self.home_id)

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

    def _has(self, trait: str) -> bool:
        return bool(self.command and self.command.extras[trait])

    async def admit(self) -> None:
        """Runs before every command, on both paths."""
        if not self._has("manage"):
            self._cool_down(apart=self._has("personal"))
        elif not self.is_manager:
            self._cool_down(apart=True)
            if not self.home:
                raise NotAllowed("That command works only in a server's channel.")
            erasing = self.command and self.command.name == "forget"
            own = f" `{self.typed} optout` erases your own messages." if erasing else ""
            raise NotAllowed(f"You need the Manage Channels permission in {self.home.mention} for that.{own}")
        if self.interaction or self.can_post:
            self._timer = asyncio.get_running_loop().call_later(_PATIENCE, self._start_working)

    def _cool_down(self, apart: bool) -> None:
        """What is counted `apart` keeps the default, so that no channel's cooldown holds up an opt-out."""
        cooldown = None if apart and self.preferences.cooldown else self.preferences.cooldown
        asker = self.author.id, self.home_id, apart
        self.bot.cooldowns.take(asker, cooldown, self.message.created_at.timestamp())

    def _start_working(self) -> None:
        self._working = asyncio.create_task(self._show_working())

    async def _show_working(self) -> None:
        with suppress(discord.HTTPException, OSError):
            if self.interaction:
                await self.interaction.response.defer(ephemeral=self._has("personal"))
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
            extras["ephemeral"] = private or self._has("personal")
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

    def voice(self, words: str = "") -> AsyncVoice:
        """Of the chain that speaks here. `words` are the asker's, which the answer may repeat."""
        keys, bans = choose(self.bot, self.home)
        if not bans_of(frozenset(bans)).allow(words):
            raise UserError("That is banned here. Try other words.")
        return self.bot.library.voice(*map(Selection.of, keys), bans=bans, listener=self.server)

    def notes_on(self, voice: AsyncVoice) -> list[str]:
        if voice.key != SAMPLE:
            return []
        return [f"From the built-in sample. `{self.typed} help train` shows how to teach me."]
