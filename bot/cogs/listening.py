"""Hears every message, edit and delete."""

import logging
import random
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

import discord
from discord.abc import GuildChannel
from discord.ext import commands
from discord.ext.commands.view import StringView

from bot import audience, failures, payloads, prefix
from bot.cogs.speaking import converse
from bot.context import Context
from bot.cooldowns import TooSoon
from bot.jobs import persistently
from bot.payloads import Payload
from bot.recent import Recent
from engine.errors import UserError
from engine.library import DeleteEvent, MessageEvent
from engine.text.chat import clean_chat, is_command

if TYPE_CHECKING:
    from bot.client import Ravenry

log = logging.getLogger(__name__)

_MENTION = re.compile(r"<[@#][!&]?\d+>")


class Listening(commands.Cog):
    def __init__(self, bot: Ravenry) -> None:
        self._bot = bot
        self._archived: Recent[int, object] = Recent(1000)  # threads, which discord.py does not keep

    async def cog_load(self) -> None:
        # discord.py has no raw event for new messages. Most need no `Message` and no task, and this way
        # each is with the learner before the next one is even parsed.
        self._bot._connection.parsers["MESSAGE_CREATE"] = self._on_payload

    def _on_payload(self, data: Payload) -> None:
        try:
            if payloads.is_speech(data) and not self._bot.jobs.stopping:
                self._hear(data)
        except Exception:  # or it would end the gateway connection
            log.exception("A message could not be handled.")

    def _hear(self, data: Payload) -> None:
        bot, own_id = self._bot, self._bot.user.id if self._bot.user else 0
        guild = bot.get_guild(int(data.get("guild_id") or 0))
        place = guild and guild.get_channel_or_thread(int(data["channel_id"]))
        home = audience.home_of(place)
        if home is None and data.get("guild_id"):
            return  # its audience and its settings are unknown
        home_id, content = home.id if home else 0, data["content"]
        chosen, typed = bot.preferences[home_id], bot.prefix_in(home_id)
        if (command := prefix.command_in(bot, home_id, content)) is not None:
            bot.jobs.spawn(prefix.run(self._context(data, place), command))
            return
        lesson = None
        if home and self._learns(home, int(data["id"])) and not audience.is_private_thread(place):
            lesson = payloads.heard(bot, home, data)
        addressed = _addresses(data, own_id)
        lucky = chosen.chance and random.random() * 100 < chosen.chance
        if (addressed or (lucky and content)) and not is_command(content, typed):
            bot.jobs.spawn(self._talk(self._context(data, place), addressed, lesson))
        else:
            self._learn(lesson)

    def _learns(self, home: GuildChannel, message: int) -> bool:
        return self._bot.settings.read_messages and self._bot.preferences[home.id].learns(message)

    def _learn(self, lesson: MessageEvent | None) -> None:
        if lesson and lesson.text:
            self._bot.library.learner.submit(lesson)
            self._bot.catch_up.note(lesson.chain, lesson.id)

    def _context(self, data: Payload, place: object) -> Context:
        bot = self._bot
        channel = place or bot.get_partial_messageable(
            int(data["channel_id"]), type=discord.ChannelType.private
        )
        message = discord.Message(state=bot._connection, channel=channel, data=data)  # type: ignore[arg-type]
        return Context(message=message, bot=bot, view=StringView(""))

    async def _talk(self, ctx: Context, addressed: bool, lesson: MessageEvent | None) -> None:
        try:
            try:
                if not ctx.can_post:
                    return
                if addressed:
                    await ctx.admit()
                reply = await converse(ctx, clean_chat(_MENTION.sub(" ", ctx.message.content)))
            finally:
                # Only now, or the message's own new words would be the most telling, and come straight back.
                self._learn(lesson)
            await ctx.answer(reply)
        except Exception as error:
            if addressed and not isinstance(error, TooSoon):
                await failures.report(ctx, error)
            elif not isinstance(error, TooSoon | UserError):
                failures.explain(error, ctx.channel.id)
        finally:
            await ctx.stop_working()

    @commands.Cog.listener()
    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        # Pins and link previews come as edits too.
        if not (event.data.get("edited_timestamp") and payloads.is_speech(event.data)):
            return
        if home := await self._feeds(event.guild_id, event.channel_id):
            # A history job may hold an older page, with this message as it was.
            may_add = self._learns(home, event.message_id) or "history" in self._bot.jobs.running(home.id)
            lesson = payloads.heard(self._bot, home, event.data, only_known=not may_add)
            self._bot.library.learner.submit(
                lesson if self._bot.settings.read_messages else lesson._replace(text="")
            )

    @commands.Cog.listener()
    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._delete(event.guild_id, event.channel_id, [event.message_id])

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._delete(event.guild_id, event.channel_id, event.message_ids)

    async def _delete(self, guild: int | None, channel: int, messages: Iterable[int]) -> None:
        # Learning or not: the operator may have imported the channel's export.
        if home := await self._feeds(guild, channel):
            for message in messages:
                self._bot.library.learner.submit(DeleteEvent(home.id, message))

    async def _feeds(self, guild_id: int | None, channel: int) -> GuildChannel | None:
        """The channel whose chain may hold a place's messages."""
        guild = self._bot.get_guild(guild_id or 0)
        if guild is None:
            return None
        place = guild.get_channel_or_thread(channel) or self._archived.get(channel)
        if place is None:
            with suppress(discord.Forbidden, discord.NotFound):
                place = self._archived[channel] = await persistently(lambda: guild.fetch_channel(channel))
        return None if audience.is_private_thread(place) else audience.home_of(place)


def _addresses(data: Payload, bot_id: int) -> bool:
    """Whether a message mentions the bot or replies to it."""
    replied_to = data.get("referenced_message")
    people = [*data["mentions"], replied_to["author"]] if replied_to else data["mentions"]
    return any(int(person["id"]) == bot_id for person in people)
