"""One request, by prefix, slash, click or mention: where it was made, and how it is answered."""

import asyncio
import logging
import time
from collections.abc import Sequence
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
from bot.gate import Gate
from bot.services import audience
from bot.services.audit import AuditLog
from bot.services.coverage import Coverage
from bot.services.failures import NotAllowed
from bot.services.outbox import Outbox
from bot.services.preferences import PreferenceBook, Preferences, Scope
from bot.services.prefixes import Prefixes
from bot.services.voices import Choice, Source, Voices
from config.settings import Settings
from engine.chain.bans import bans_of
from engine.errors import UserError
from engine.keys import DEFAULT, SAMPLE
from engine.library import AsyncVoice
from engine.options import bare

log = logging.getLogger(__name__)

_PATIENCE = 0.4  # seconds before the bot shows that it is working; an interaction allows three
_TYPING_LASTS = 8


class Services(NamedTuple):
    """What every request needs. A cog is given the rest."""

    settings: Settings
    preferences: PreferenceBook
    prefixes: Prefixes
    coverage: Coverage
    voices: Voices
    audit: AuditLog
    menu: Menu
    cooldowns: Cooldowns
    outbox: Outbox
    compiled: asyncio.Event


class Context(commands.Context[commands.AutoShardedBot]):
    services: Services
    command: Command
    text = ""  # what was typed after the command's name
    unprompted = False
    private = False  # to be answered so, though the command usually is not
    _choice: Choice | None = None
    _timer: asyncio.TimerHandle | None = None
    _working: asyncio.Task[None] | None = None
    _answered = False

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.began = time.monotonic()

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

    @cached_property
    def permissions_of_asker(self) -> discord.Permissions:
        if self.home and self.interaction:
            return self.interaction.permissions
        member = self.author
        return (
            self.home.permissions_for(member)
            if self.home and isinstance(member, discord.Member)
            else discord.Permissions.none()
        )

    def has_role(self, role: int) -> bool:
        return isinstance(self.author, discord.Member) and self.author.get_role(role) is not None

    @property
    def manages_server(self) -> bool:
        return self.permissions_of_asker.manage_guild or self.has_role(self.preferences.moderators)

    @property
    def is_manager(self) -> bool:
        return self.permissions_of_asker.manage_channels or self.manages_server

    def whole_server(self) -> discord.Guild:
        """The server, for a change to all of it, if the asker may make one."""
        if not self.manages_server:
            raise NotAllowed(
                "You need Manage Server, or the moderators' role, to do that for the whole server."
            )
        return self.managed.guild

    def scope(self, typed: str | None) -> Scope:
        if bare(typed or "channel") not in ("server", "channel", "here"):
            raise UserError(f"scope must be channel or server, not “{(typed or '')[:20]}”.")
        return self.whole_server() if bare(typed or "") == "server" else self.managed

    def audit(self, scope: Scope, action: str, *channels: GuildChannel) -> None:
        self.services.audit.record(self.author.id, scope, action, *channels)

    @cached_property
    def granted(self) -> discord.Permissions:
        """What the bot may do here."""
        if self.interaction:
            return self.interaction.app_permissions
        return self.channel.permissions_for(self.home.guild.me) if self.home else discord.Permissions.all()

    @property
    def can_post(self) -> bool:
        return not self.home or audience.can_post(self.channel, self.granted)  # type: ignore[arg-type]

    @property
    def gate(self) -> Gate:
        """All of users' text passes this on its way into an answer."""
        bans, home = bans_of(self._choice.bans if self._choice else self.preferences.ban_list), self.home
        if not home:
            return Gate(bans)
        # An interaction's answer can use what the everyone role can.
        everyone = home.guild.get_role(home.guild.id) if self.interaction else None
        external = self.granted.external_emojis and (
            not everyone or home.permissions_for(everyone).external_emojis
        )
        return Gate(bans, None if external else {emoji.id for emoji in home.guild.emojis})

    def cool_down(self, apart: bool) -> None:
        """Count a request. One that is `apart` keeps the default, so that no channel holds up an opt-out."""
        cooldown = None if apart and self.preferences.cooldown else self.preferences.cooldown
        asker = self.author.id, self.home_id, apart
        self.services.cooldowns.take(
            asker, cooldown, (self.interaction or self.message).created_at.timestamp()
        )

    @property
    def _is_private(self) -> bool:
        return self.private or Trait.PRIVATE in self.command.traits

    def start_working(self) -> None:
        """Show that the bot is at work, unless the answer comes in a moment."""
        if self.interaction or self.can_post:
            self._timer = asyncio.get_running_loop().call_later(_PATIENCE, self._start_showing)

    def _start_showing(self) -> None:
        self._working = asyncio.create_task(self._show_working())

    async def _show_working(self) -> None:
        with suppress(discord.HTTPException, OSError):
            if self.interaction:
                await self.interaction.response.defer(ephemeral=self._is_private, thinking=True)
                return
            while True:
                if self.services.outbox.may_show_typing():
                    await asyncio.shield(self._type())
                await asyncio.sleep(_TYPING_LASTS)

    async def _type(self) -> None:
        """Shielded by its caller: see `internals.lift_abandoned_limit`."""
        with suppress(discord.HTTPException, OSError):
            await self.channel.typing()

    async def stop_working(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._working and self.interaction:
            await self._working  # an answer must not race the deferral
        elif self._working:
            self._working.cancel()

    async def answer(self, text: str, *, private: bool = False, **extras: Any) -> discord.Message | None:
        """Post Markdown. Only an interaction can be answered in private."""
        await self.stop_working()
        first, self._answered = not self._answered, True
        extras["content"] = markdown.fit(text)
        extras.setdefault("suppress_embeds", True)
        if self.interaction:
            if not (private and first and self._working and not self._is_private):
                return await self.send(ephemeral=private or self._is_private, **extras)
            # The first answer after a deferral is as public as that was, whatever it asks for.
            await self.interaction.edit_original_response(content="…")
            sent = await self.send(ephemeral=True, **extras)
            await self.interaction.delete_original_response()
            return sent
        if not self.can_post:
            log.warning(
                "The bot lacks a permission to answer in channel %d, such as Send Messages.", self.channel.id
            )
            return None
        if self.granted.read_message_history:
            extras["reference"] = self.message.to_reference(fail_if_not_exists=False)
        if first:
            # Discord posts one message a nonce, so processes that overlap in a deploy answer once.
            extras["nonce"] = self.message.id
        async with self.services.outbox.turn(self.channel.id, self.began) as in_time:
            # What confirms a change is worth having late.
            return await self.send(**extras) if in_time or self.command.traits else None

    async def answer_in_private(self, text: str, **extras: Any) -> None:
        """In an ephemeral answer or, after a typed command, by direct message."""
        if self.interaction or not self.guild:
            await self.answer(text, private=True, **extras)
            return
        try:
            await self.author.send(markdown.fit(text), suppress_embeds=True, **extras)
        except discord.Forbidden:
            raise UserError(
                "I cannot send you a direct message. Allow those, or use the slash command."
            ) from None
        await self.answer("I have sent it to you in a direct message.")

    async def post_progress(self, text: str) -> discord.Message:
        """Post a job's message. It is an ordinary one, as an interaction's expires."""
        if self.interaction and self.can_post:
            await self.answer("Started. The next message shows how it goes.", private=True)
            return await self.channel.send(text, suppress_embeds=True)
        if self.can_post and (message := await self.answer(text)):
            return message
        raise UserError("I need the Send Messages permission here, to show how that goes.")

    def choose(self, sources: Sequence[Source] = (), member: int = 0) -> Choice:
        self._choice = self.services.voices.choose(self.home, sources, member)
        return self._choice

    async def voice(self, words: str = "", choice: Choice | None = None, speaker: str = "") -> AsyncVoice:
        """What speaks here. `words` are the asker's, which the answer may repeat."""
        choice = choice or self.choose()
        if not bans_of(choice.bans).allow(words):
            raise UserError("That is banned here. Try other words.")
        return await self.services.voices.open(choice, self.home, self.server, speaker)

    def notes_on(self, voice: AsyncVoice) -> list[str]:
        notes = [
            f"`{key}` holds chat that whoever runs me has not shared with this server."
            for key in dict.fromkeys(voice.unshared)
            if key != DEFAULT
        ]
        if (
            self._choice
            and self._choice.hidden
            and self.is_manager
            and self.preferences.has_read
            and not self.unprompted
        ):
            notes.append(f"This channel's messages are silent here, because {self._choice.hidden}.")
        if voice.key == SAMPLE:
            notes.append(f"From the built-in sample. `{self.typed} help train` shows how to teach me.")
        return notes
