"""Where a sentence came from."""

from pathlib import PurePath

import discord
from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.buttons import Action, Ask, ask_of
from bot.commands.clicks import run_click
from bot.commands.command import command
from bot.commands.context import Context
from bot.commands.sentences import Sentences, voice_for
from bot.gate import BREAK
from bot.services import audience
from engine.errors import NoChainError, UserError
from engine.library import Source

_MOST_SOURCES = 10


class Sources(commands.Cog):
    def __init__(self, sentences: Sentences) -> None:
        self._sentences = sentences
        self.context_menu = app_commands.ContextMenu(name="Sources", callback=self._on_menu)

    @command()
    async def sources(self, ctx: Context) -> None:
        """Show what my last sentence here was stitched from.

        Typed as a reply, it traces that sentence. So does Apps > Sources, in a message's menu.
        """
        reference = None if ctx.interaction else ctx.message.reference
        if reference and isinstance(reference.resolved, discord.Message):
            await _trace_message(ctx, reference.resolved)
        elif last := self._sentences.last.get(ctx.channel.id):
            await _trace(ctx, *last, "My last sentence")
        else:
            raise UserError(f"I have no recent sentence here to trace. Ask for one with {ctx.typed}.")

    async def _on_menu(self, interaction: discord.Interaction, message: discord.Message) -> None:
        await run_click(
            interaction, "sources", lambda ctx: _trace_message(ctx, message), message, private=True
        )

    @commands.Cog.listener()
    async def on_sentence_button(self, interaction: discord.Interaction, action: Action, _: int) -> None:
        if action is Action.SOURCES and interaction.message:
            await self._on_menu(interaction, interaction.message)


async def _trace_message(ctx: Context, message: discord.Message) -> None:
    if message.author != ctx.bot.user:
        raise UserError("I can trace only my own sentences.")
    lines = [line for line in message.content.split("\n") if not line.startswith("-# ")]
    await _trace(ctx, ask_of(message), " ".join(lines).replace(BREAK, ""), "That")


async def _trace(ctx: Context, ask: Ask, sentence: str, subject: str) -> None:
    voice = await voice_for(ctx, Ask(member=ask.member, options={"from": ask.options.get("from", "")}))
    try:
        found = await voice.sources(sentence)
    except NoChainError:
        found = []
    if not found:
        raise UserError("I can trace no part of that sentence to text that I still hold.")
    lines = [
        f"- “{ctx.gate.plain(markdown.fit(' '.join(each.fragment.split()), 80))}” from {_cite(ctx, each)}"
        for each in found[:_MOST_SOURCES]
    ]
    more = [f"And {len(found) - len(lines)} more."] if len(found) > len(lines) else []
    await ctx.answer(markdown.with_notes([f"{subject} was stitched from:", *lines], more))


def _cite(ctx: Context, source: Source) -> str:
    file, place, message = source.origin
    if not (place and ctx.guild):
        return ctx.gate.plain(markdown.fit(PurePath(file or "a file").name, 80))
    home = ctx.guild.get_channel(source.chain.channel)
    if home and isinstance(ctx.author, discord.Member) and audience.can_read(home, ctx.author):
        return f"https://discord.com/channels/{ctx.guild.id}/{place}/{message}"
    return "a message that you cannot read"
