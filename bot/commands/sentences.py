"""Asks a voice for sentences, and words the answer with the labels that it must carry."""

from collections.abc import Sequence

import discord

from bot import markdown
from bot.commands.buttons import Ask
from bot.commands.context import Context
from bot.recent import Recent
from bot.services.voices import NOTHING_OF_MEMBER
from engine.chain.generator import Utterance
from engine.errors import NoChainError, UserError
from engine.library import AsyncVoice
from engine.options import Request
from engine.reports import forgery_note


def request_for(ctx: Context, ask: Ask) -> Request:
    return Request(ask.start, ask.about, ctx.preferences.k, ctx.preferences.alpha).with_options(ask.options)


async def voice_for(ctx: Context, ask: Ask) -> AsyncVoice:
    blend = ask.options.get("from")
    sources = await ctx.services.voices.parse(blend, ctx.server) if blend else ()
    return await ctx.voice(ask.start, ctx.choose(sources, ask.member), ask.options.get("as", ""))


def no_text(voice: AsyncVoice, error: NoChainError) -> UserError:
    return UserError(NOTHING_OF_MEMBER) if any(part.member for part in voice.selection.parts) else error


async def member_name(ctx: Context, member: int, known: Sequence[discord.abc.User] = ()) -> str:
    found = next((each for each in (*known, *ctx.message.mentions, ctx.author) if each.id == member), None)
    try:
        return ctx.gate.plain((found or await ctx.bot.fetch_user(member)).display_name)
    except discord.NotFound:
        return "a member"


class Sentences:
    def __init__(self) -> None:
        self.last: Recent[int, tuple[Ask, str]] = Recent(5000)  # by channel, for `sources`

    async def labels(
        self,
        ctx: Context,
        voice: AsyncVoice,
        said: Sequence[Utterance],
        known: Sequence[discord.abc.User] = (),
    ) -> list[str]:
        """The small print under some sentences."""
        notes, quoted = [], sum(utterance.quotation for utterance in said)
        if members := dict.fromkeys(part.member for part in voice.selection.parts if part.member):
            names = " and ".join([await member_name(ctx, member, known) for member in members])
            partly = " partly" * any(not part.member for part in voice.selection.parts)
            notes.append(
                f"Generated{partly} in the style of {names}{', not written by them' * (not quoted)}."
            )
        if voice.real_speakers:
            notes.append(ctx.gate.plain(markdown.fit(forgery_note(voice.real_speakers), 400)))
        if lowered := [utterance.lowered_k for utterance in said if utterance.lowered_k]:
            notes.append(f"I lowered k to {min(lowered)}, because a higher k only repeats the text.")
        if quoted:
            which = "A quotation" if len(said) == 1 else f"Quotations ({quoted} of {len(said)})"
            notes.append(f"{which}: I find no new way to say that.")
        return notes + ctx.notes_on(voice)

    def compose(self, ctx: Context, ask: Ask, said: Sequence[Utterance], notes: Sequence[str]) -> str:
        self.last[ctx.channel.id], gate = (ask, said[-1].text), ctx.gate
        return markdown.with_notes([gate.speech(utterance.text) for utterance in said], notes, between="\n\n")
