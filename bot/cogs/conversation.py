"""Answers to messages that are no commands: mentions, replies and, by chance, any other."""

import math
import random
import re
import time
from collections.abc import Callable
from contextlib import suppress

import discord
from discord.abc import GuildChannel
from discord.ext import commands

from bot.commands.buttons import Ask
from bot.commands.context import Context
from bot.commands.sentences import Sentences, request_for
from bot.internals import Post
from bot.recent import Recent
from bot.services import failures
from bot.services.preferences import PreferenceBook, Preferences
from engine.errors import UserError
from engine.library import Library
from engine.replies.reply import Reply
from engine.text.chat import clean_chat

_MENTION = re.compile(r"<[@#][!&]?\d+>")
_CUSTOM = re.compile(r"<a?:\w+:(\d+)>|:(\w+):")
_CONTEXT = 4  # messages
_GOOD_ANSWER = 0.25  # the confidence at which a turn to speak is taken at once
_MOST_PASSED = 3  # messages that may pass while it waits for one
_REACTING = 0.25  # of unprompted answers


class Conversation(commands.Cog):
    def __init__(
        self,
        bot: commands.AutoShardedBot,
        library: Library,
        preferences: PreferenceBook,
        sentences: Sentences,
    ) -> None:
        self._bot, self._library, self._preferences, self._sentences = bot, library, preferences, sentences
        self._patience: Recent[int, int] = Recent(
            5000
        )  # by place: it is the bot's turn, and so many may pass
        self._spoke: Recent[int, float] = Recent(5000)  # by channel, when it last did unprompted

    async def hear(
        self,
        message: discord.Message,
        home: GuildChannel | None,
        earlier: list[Post],
        learn: Callable[[], None],
    ) -> None:
        """Perhaps answer a person's message. Always calls `learn`, once. `earlier` comes newest first."""
        chosen, addressed = self._preferences.of(home), self._is_addressed(message)
        if chosen.talk != "yes" or not (addressed or (home and self._is_its_turn(message, home, chosen))):
            return learn()
        ctx: Context = await self._bot.get_context(message, cls=Context)
        ctx.command, ctx.unprompted = ctx.services.menu.commands["say"], not addressed
        try:
            try:
                if not (ctx.can_post and await self._bot.can_run(ctx)):
                    return
                found = await self._reply(ctx, earlier[:_CONTEXT])
            finally:
                # Only now, or the message's own new words would be the most telling, and come straight back.
                learn()
            if found and (addressed or self._takes_turn(ctx, found[0])):
                await self._deliver(ctx, *found)
        except commands.CheckFailure:
            pass
        except Exception as error:
            if addressed:
                self._bot.dispatch("command_error", ctx, error)
            elif not isinstance(error, UserError):
                failures.explain(error, ctx.channel.id, ctx.gate)
        finally:
            await ctx.stop_working()

    def _is_addressed(self, message: discord.Message) -> bool:
        """Whether a message mentions the bot or its role, or replies to it."""
        answered = message.reference and message.reference.resolved
        people = (
            [*message.mentions, answered.author]
            if isinstance(answered, discord.Message)
            else message.mentions
        )
        return self._bot.user in people or bool(
            message.role_mentions and message.guild and message.guild.self_role in message.role_mentions
        )

    def _is_resting(self, home: int, chosen: Preferences) -> bool:
        return time.monotonic() - self._spoke.get(home, -math.inf) < chosen.gap

    def _is_its_turn(self, message: discord.Message, home: GuildChannel, chosen: Preferences) -> bool:
        if not (message.content and chosen.chance) or self._is_resting(home.id, chosen):
            return False
        if message.channel.id not in self._patience and random.random() * 100 < chosen.chance:
            # Waiting must not make it speak much less often than was chosen.
            self._patience[message.channel.id] = min(_MOST_PASSED, int(15 / chosen.chance))
        return message.channel.id in self._patience

    def _takes_turn(self, ctx: Context, reply: Reply) -> bool:
        patience = self._patience.pop(ctx.channel.id, 0)
        if patience and reply.confidence < _GOOD_ANSWER:
            self._patience[ctx.channel.id] = patience - 1
            return False
        if self._is_resting(ctx.home_id, ctx.preferences):
            return False
        self._spoke[ctx.home_id] = time.monotonic()
        return True

    async def _reply(self, ctx: Context, earlier: list[Post]) -> tuple[Reply, list[str]] | None:
        chosen = ctx.preferences
        out = (
            await self._library.forget.choices_of(ctx.author.id, *(each.author for each in earlier))
        ).opted_out
        if ctx.unprompted and ctx.author.id in out:
            return None
        gifs = chosen.gifs and ctx.granted.embed_links
        heard = clean_chat(_MENTION.sub(" ", ctx.message.content), keep_gifs=gifs)
        allowed = (
            each for each in reversed(earlier) if each.author not in out and each.author not in chosen.blocked
        )
        context = [clean_chat(_MENTION.sub(" ", each.content)) for each in allowed]
        voice, request = await ctx.voice(), request_for(ctx, Ask())
        (reply,) = await voice.sample(
            lambda own: own.replies(heard, request, context, gifs=gifs, reactions=ctx.unprompted),
            speakers=False,
        )
        return reply, await self._sentences.labels(ctx, voice, [reply.utterance])

    async def _deliver(self, ctx: Context, reply: Reply, notes: list[str]) -> None:
        if reply.gif:
            await ctx.answer(reply.gif, suppress_embeds=False)  # the one exception to the gate
            return
        may_react = ctx.unprompted and ctx.granted.add_reactions and ctx.granted.read_message_history
        if may_react and (emoji := _reaction(ctx, reply)) and random.random() < _REACTING:
            with suppress(discord.Forbidden, discord.NotFound):  # the member may have blocked the bot
                await ctx.message.add_reaction(emoji)
            return
        await ctx.answer(self._sentences.compose(ctx, Ask(), [reply.utterance], notes))


def _reaction(ctx: Context, reply: Reply) -> discord.Emoji | str | None:
    """An emoji that suits the message: the server's own before any other."""
    own = [
        each
        for each in (ctx.guild.emojis if ctx.guild else ())
        if each.is_usable() and ctx.gate.bare(each.name) == each.name
    ]
    named = [found[1] or found[2] for text in reply.emoji if (found := _CUSTOM.fullmatch(text))]
    fitting = [each for name in named for each in own if name in (str(each.id), each.name)]
    standard = [text for text in reply.emoji if not _CUSTOM.fullmatch(text)]
    return fitting[0] if fitting else standard[0] if standard else random.choice(own) if own else None
