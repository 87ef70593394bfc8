"""Answers to messages that are no commands: mentions, replies and, by chance, any other."""

import random
import re
from collections.abc import Callable

import discord
from discord.abc import GuildChannel
from discord.ext import commands

from bot.cogs.speech import Speech
from bot.commands import errors
from bot.commands.context import Context
from bot.services import failures
from bot.services.preferences import PreferenceBook
from engine.errors import UserError
from engine.text.chat import clean_chat

_MENTION = re.compile(r"<[@#][!&]?\d+>")


class Conversation(commands.Cog):
    def __init__(self, bot: commands.AutoShardedBot, preferences: PreferenceBook, speech: Speech) -> None:
        self._bot, self._preferences, self._speech = bot, preferences, speech

    async def hear(
        self, message: discord.Message, home: GuildChannel | None, learn: Callable[[], None]
    ) -> None:
        """Perhaps answer a person's message. Always calls `learn`, once."""
        addressed, chance = self._is_addressed(message), self._preferences.of(home).chance
        if not (addressed or (message.content and random.random() * 100 < chance)):
            return learn()
        ctx: Context = await self._bot.get_context(message, cls=Context)
        ctx.command, ctx.unprompted = self._speech.say, not addressed
        try:
            try:
                if not (ctx.can_post and await self._bot.can_run(ctx)):
                    return
                reply = await self._speech.converse(ctx, clean_chat(_MENTION.sub(" ", message.content)))
            finally:
                # Only now, or the message's own new words would be the most telling, and come straight back.
                learn()
            await ctx.answer(reply)
        except commands.CheckFailure:
            pass
        except Exception as error:
            if addressed:
                await errors.report(ctx, error)
            elif not isinstance(error, UserError):
                failures.explain(error, ctx.channel.id)

    def _is_addressed(self, message: discord.Message) -> bool:
        """Whether a message mentions the bot or replies to it."""
        answered = message.reference and message.reference.resolved
        people = (
            [*message.mentions, answered.author]
            if isinstance(answered, discord.Message)
            else message.mentions
        )
        return self._bot.user in people
