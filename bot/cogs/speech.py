"""Sentences, and where they came from."""

from pathlib import PurePath
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.arguments import complete_word
from bot.commands.command import command, k_choices
from bot.commands.context import Context
from bot.markdown import plain
from bot.recent import Recent
from bot.services import audience
from engine.chain.generator import Utterance
from engine.errors import NoChainError, UserError
from engine.keys import ChainKey
from engine.library import AsyncVoice, Library, Origin
from engine.options import Request
from engine.selection import Selection

Alpha = app_commands.Range[float, 0, 1]
Count = app_commands.Range[int, 1, 10]

_OPTIONS: dict[str, Any] = {
    "member": "Imitate this member, from their messages here",
    "k": "Words of context: low is wild, high is close to the text, auto reads best",
    "alpha": "Creativity: the chance, from 0 to 1, that a word is picked at random",
    "words": "A length such as 15, or a range such as 10-20",
    "n": "How many sentences, up to 10",
    "greedy": "Always take the likeliest word, until that goes round in a loop",
    "copies": "Allow sentences that repeat the text",
}
_MOST_SOURCES = 10


class Speech(commands.Cog):
    def __init__(self, library: Library) -> None:
        self._library = library
        self._last_said: Recent[int, tuple[ChainKey, int, str]] = Recent(5000)  # by channel, for `sources`

    @command("[WORDS] [@member]", start="Words to start with", **_OPTIONS)
    @app_commands.autocomplete(start=complete_word)
    @k_choices
    async def say(
        self,
        ctx: Context,
        start: str = "",
        *,
        member: discord.User | None = None,
        k: str | None = None,
        alpha: Alpha | None = None,
        words: str | None = None,
        n: Count = 1,
        greedy: bool = False,
        copies: bool = False,
    ) -> None:
        """Make up a sentence, starting with your words.

        After the prefix, `say` is needed only when your first word is also a command.
        """
        request = _request(ctx, start, False, k=k, alpha=alpha, words=words, greedy=greedy, copies=copies)
        await self._speak(ctx, request, n, member)

    @command("WORDS [@member]", topic="Words to build the sentence around", **_OPTIONS)
    @app_commands.autocomplete(topic=complete_word)
    @k_choices
    async def about(
        self,
        ctx: Context,
        topic: str,
        *,
        member: discord.User | None = None,
        k: str | None = None,
        alpha: Alpha | None = None,
        words: str | None = None,
        n: Count = 1,
        greedy: bool = False,
        copies: bool = False,
    ) -> None:
        """Make up a sentence with your words anywhere in it."""
        request = _request(ctx, topic, True, k=k, alpha=alpha, words=words, greedy=greedy, copies=copies)
        await self._speak(ctx, request, n, member)

    @command()
    async def sources(self, ctx: Context) -> None:
        """Show what my last sentence here was stitched from."""
        key, member, sentence = self._last_said.get(ctx.channel.id, (ChainKey("(none)"), 0, ""))
        selections, bans = ctx.services.voices.choose(ctx.home)
        if key not in (*(each.key for each in selections), ChainKey.of_channel(ctx.home_id)):
            raise UserError(f"I have no recent sentence here to trace. Ask for one with {ctx.typed}.")
        _require_reader(ctx, key)
        try:
            found = await self._library.voice(
                Selection.of(key, member=member), bans=bans, listener=ctx.server
            ).sources(sentence)
        except NoChainError:
            found = []
        if not found:
            raise UserError("I can trace no part of that sentence to text that I still hold.")
        lines = [
            f"- “{plain(markdown.fit(' '.join(fragment.split()), 80))}” from {_cite(ctx, origin)}"
            for fragment, origin in found[:_MOST_SOURCES]
        ]
        more = [f"And {len(found) - len(lines)} more."] if len(found) > len(lines) else []
        await ctx.answer(markdown.with_notes(["My last sentence was stitched from:", *lines], more))

    async def converse(self, ctx: Context, heard: str) -> str:
        """The answer to a message that is no command."""
        voice = ctx.voice()
        return self._compose(ctx, voice, [await voice.answer(heard, _request(ctx, "", False))], [])

    async def _speak(self, ctx: Context, request: Request, count: int, member: discord.User | None) -> None:
        if member is None:
            voice = ctx.voice(request.start)
            await ctx.answer(self._compose(ctx, voice, await voice.say(request, count), []))
            return
        if not (ctx.home and ctx.preferences.imitation):
            raise UserError("Imitating members is switched off here.")
        # The same words for an opt-out as for silence, so that nobody's choice is made public.
        nothing = UserError("I have learned nothing from that member here.")
        if await self._library.forget.has_opted_out(member.id):
            raise nothing
        voice = self._library.voice(
            Selection.of(ChainKey.of_channel(ctx.home.id), member=member.id),
            bans=ctx.preferences.bans,
            listener=ctx.server,
        )
        try:
            said = await voice.say(request, count)
        except NoChainError:
            raise nothing from None
        label = f"Generated in the style of {plain(member.display_name)}, not written by them."
        if any(utterance.quotation for utterance in said):
            label = f"Generated in the style of {plain(member.display_name)}."
        await ctx.answer(self._compose(ctx, voice, said, [label]))

    def _compose(self, ctx: Context, voice: AsyncVoice, said: list[Utterance], notes: list[str]) -> str:
        self._last_said[ctx.channel.id] = voice.key, voice.member, said[-1].text
        if lowered := [utterance.lowered_k for utterance in said if utterance.lowered_k]:
            notes.append(f"I lowered k to {min(lowered)}, because a higher k only repeats the text.")
        if quoted := sum(utterance.quotation for utterance in said):
            which = "A quotation" if len(said) == 1 else f"Quotations ({quoted} of {len(said)})"
            notes.append(f"{which}: I find no new way to say that.")
        sentences = [markdown.speech(utterance.text) for utterance in said]
        return markdown.with_notes(sentences, notes + ctx.notes_on(voice), between="\n\n")


def _request(ctx: Context, text: str, about: bool, **options: object) -> Request:
    usual = Request(text, about, ctx.preferences.k, ctx.preferences.alpha)
    return usual.with_options({name: str(value) for name, value in options.items() if value is not None})


def _require_reader(ctx: Context, key: ChainKey) -> None:
    """The audience rule covers those who see the answer. The asker must also have the history."""
    if key.channel:
        source = ctx.guild and ctx.guild.get_channel(key.channel)
        if not (source and isinstance(ctx.author, discord.Member) and audience.can_read(source, ctx.author)):
            raise UserError("You need Read Message History in the channel that I spoke from, to see that.")


def _cite(ctx: Context, origin: Origin) -> str:
    if origin.channel and ctx.guild:
        return f"https://discord.com/channels/{ctx.guild.id}/{origin.channel}/{origin.message}"
    return plain(markdown.fit(PurePath(origin.file or "a file").name, 80))
