"""Questions about the chain: its probabilities, its word vectors and its size."""

import io
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import PurePath

import discord
from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.arguments import complete_word
from bot.commands.command import command
from bot.commands.context import Context
from bot.services.jobs import Jobs
from bot.services.voices import Kind, Source, name_of, sources_of
from engine.errors import UserError
from engine.keys import DEFAULT, SAMPLE
from engine.library import AsyncVoice, Library
from engine.options import MAX_K, MAX_MODEL_K
from engine.plots.pictures import Picture, draw_graph, draw_map
from engine.reports import counted, typicality_in_words
from engine.voice import words_of

Order = app_commands.Range[int, 0, MAX_MODEL_K]

_ORDER = f"Words of context, from 0 to {MAX_MODEL_K}"
_MOST_SCORED = 40
_MOST_FILES = 8


class Analysis(commands.Cog):
    def __init__(self, library: Library, jobs: Jobs) -> None:
        self._library, self._jobs = library, jobs

    @command("[WORDS]", text="The words so far; without any, how sentences start", k=_ORDER)
    @app_commands.autocomplete(text=complete_word)
    async def predict(self, ctx: Context, text: str = "", *, k: Order = MAX_MODEL_K) -> None:
        """Show the likeliest next words."""
        voice = await ctx.voice(text)
        rows = [
            f"`{_percent(chance):>6}` {ctx.gate.plain(word)}"
            for word, chance in await voice.ask(lambda own: own.predict(text, k))
        ]
        title = f"After “{_echo(ctx, text)}”:" if text else "Sentences start with:"
        await _list(ctx, voice, title, rows)

    @command("TEXT", text="The text to judge", k=_ORDER)
    async def score(self, ctx: Context, text: str, *, k: Order = MAX_MODEL_K) -> None:
        """Say how typical of this channel a text is."""
        voice = await ctx.voice(text)
        text = ctx.gate.bare(text)  # or its tokens could be put together again
        score = await voice.ask(lambda own: own.score(text, k))
        words = [
            f"{_echo(ctx, token.token)} `{_percent(token.probability) if token.known else 'new'}`"
            for token in score.tokens[:_MOST_SCORED]
        ]
        lines = [
            f"**{typicality_in_words(score.typicality)}**",
            " ".join(words) + " …" * (len(score.tokens) > len(words)),
        ]
        note = (
            f"Each figure is how much I expected that word. Perplexity {score.perplexity:,.1f}; "
            f"log₁₀ probability {score.log10_probability:,.1f}."
        )
        await ctx.answer(markdown.with_notes(lines, [note, *ctx.notes_on(voice)]))

    @command("WORD", word="The word in the middle")
    @app_commands.autocomplete(word=complete_word)
    async def graph(self, ctx: Context, word: str) -> None:
        """Draw what comes before and after a word."""
        voice = await ctx.voice(word)
        await self._picture(
            ctx,
            voice,
            f"The words around “{_echo(ctx, word)}”",
            partial(draw_graph, *await voice.ask(lambda own: own.graph(word))),
        )

    @command("WORD", word="The word to find neighbours for")
    @app_commands.autocomplete(word=complete_word)
    async def similar(self, ctx: Context, word: str) -> None:
        """Show the words that are used most like a word.

        Needs `train vectors` first. The figures are cosines: 1 is the same use, 0 unrelated.
        """
        voice = await ctx.voice(word)
        await _list(
            ctx,
            voice,
            f"Used most like “{_echo(ctx, word)}”:",
            _cosines(ctx, await voice.ask(lambda own: own.similar(word), vectors=True)),
        )

    @command("A B C", words="Three words, such as: man king woman")
    @app_commands.autocomplete(words=complete_word)
    async def analogy(self, ctx: Context, words: str) -> None:
        """A is to B as C is to what?

        Needs `train vectors` first.
        """
        voice = await ctx.voice(words)
        await _list(
            ctx,
            voice,
            f"Completing “{_echo(ctx, words)}”:",
            _cosines(ctx, await voice.ask(lambda own: own.analogy(words), vectors=True)),
        )

    @command(
        "[WORDS]",
        words="Words whose neighbours to draw; without any, what is talked about",
        commonest="Draw the commonest words",
    )
    @app_commands.autocomplete(words=complete_word)
    async def map(self, ctx: Context, words: str = "", *, commonest: bool = False) -> None:
        """Draw a map on which similar words lie close together.

        Needs `train vectors` first.
        """
        voice = await ctx.voice(words)
        title = (
            f"The neighbourhood of “{_echo(ctx, words)}”"
            if words
            else "The commonest words"
            if commonest
            else "What is talked about"
        )
        given = words_of(words)
        points = await voice.ask(lambda own: own.map_points(given, commonest), vectors=True)
        await self._picture(ctx, voice, title, partial(draw_map, *points, given))

    @command(k="Also count the states and transitions for this many words of context")
    async def stats(self, ctx: Context, *, k: app_commands.Range[int, 1, MAX_K] | None = None) -> None:
        """Show what I speak from here, and how much of it there is."""
        voice = await ctx.voice()
        stats, files, has_vectors = await voice.stats(k)
        lines = [
            f"{counted(stats.messages, 'message')}, {counted(stats.sentences, 'sentence')}",
            f"{counted(stats.tokens, 'token')} (words and marks), {stats.vocabulary:,} distinct",
        ]
        if shape := stats.shape:
            lines.append(
                f"At k={shape.k}: {counted(shape.states, 'state')}, "
                f"{counted(shape.transitions, 'transition')}, density {shape.density:.2g}"
            )
        if files:
            names = [_echo(ctx, PurePath(name).name) for name in files]
            lines.append(f"Files: {', '.join(markdown.abridged(names, _MOST_FILES))}")
        lines.append(f"Word vectors: {'trained' if has_vectors else 'none'}")
        if ctx.home:
            learning = ctx.services.coverage.since(ctx.home)
            lines.append(f"Learning from new messages here: {'on' if learning else 'off'}")
        if running := self._jobs.running(ctx.home_id):
            lines.append(f"Training now: {', '.join(running)}")
        if refusal := self._library.learner.refusals.get(ctx.home_id):
            lines.append(ctx.gate.plain(refusal))
        fell_back = voice.key in (DEFAULT, SAMPLE) and len(voice.selection.parts) == 1
        sources = [Source(Kind.CHAIN, voice.key)] if fell_back else sources_of(ctx.preferences.use)
        await _list(ctx, voice, f"**I speak from {name_of(sources)}.**", lines)

    async def _picture(
        self, ctx: Context, voice: AsyncVoice, title: str, draw: Callable[[], Awaitable[Picture]]
    ) -> None:
        if not ctx.granted.attach_files:
            raise UserError("I need the Attach Files permission here, to post a picture.")
        async with self._library.limiter.turn("picture", ctx.guild.id if ctx.guild else 0):
            png, warning = await draw()
        picture = discord.File(io.BytesIO(png), "words.png", description=title)
        await ctx.answer(
            markdown.with_notes([f"{title}:"], [warning] * bool(warning) + ctx.notes_on(voice)), file=picture
        )


def _echo(ctx: Context, text: str) -> str:
    return ctx.gate.plain(markdown.fit(ctx.gate.bare(" ".join(text.split())), 60))


def _percent(chance: float) -> str:
    return f"{chance:.1%}" if chance >= 0.001 else "<0.1%"


def _cosines(ctx: Context, neighbours: list[tuple[str, float]]) -> list[str]:
    return [f"`{cosine:.2f}` {ctx.gate.plain(word)}" for word, cosine in neighbours]


async def _list(ctx: Context, voice: AsyncVoice, title: str, rows: list[str]) -> None:
    await ctx.answer(
        markdown.with_notes([title, *(rows or ["Nothing that I may say."])], ctx.notes_on(voice))
    )
