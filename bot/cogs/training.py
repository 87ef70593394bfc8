"""The commands under `train`. Each acts on the channel's own chain, never on one that it borrows."""

import asyncio
import io
from collections import deque
from collections.abc import Coroutine, Iterator
from contextlib import suppress
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot import audience, markdown
from bot.choosing import key_of, name_of
from bot.context import Context
from bot.declaring import command, offer
from bot.history.job import Bookmark, HistoryJob, reading_notice
from bot.history.pages import require_history
from bot.jobs import Kind
from bot.progress import Progress
from engine.errors import UserError
from engine.keys import ChainKey
from engine.readers import FORMATS, Document, read_stream
from engine.reports import counted, training_report
from engine.vectors.recipe import MODES, Recipe

_MOST_REPORTED = 12


class Training(commands.Cog):
    @command(
        "+ attached files",
        manage=True,
        file="A book, a chat export, or a zip of them",
        format="How to read it, if I guess wrong",
    )
    @app_commands.choices(format=offer(list(FORMATS)))
    async def files(
        self, ctx: Context, file: discord.Attachment | None = None, *, format: str = "auto"
    ) -> None:
        """Add attached files to this channel's chain.

        Takes text, Markdown, EPUB, chat exports (Discord, Telegram, WhatsApp), JSON, CSV, zip and gz.
        After the prefix, `train` alone does the same.
        """
        require_open_place(ctx)
        # On both paths the files are the message's; `file` is how a slash command asks for one.
        attachments, most = ctx.message.attachments, ctx.bot.library.limits.upload_mb
        if format.lower() not in FORMATS:
            raise UserError(f"format must be one of {', '.join(FORMATS)}; not “{format[:20]}”.")
        if not attachments:
            raise UserError(
                f"Attach a file to the command, or learn from this channel with {ctx.typed} train history."
            )
        if sum(attachment.size for attachment in attachments) > most << 20:
            raise UserError(
                f"That is over my limit of {most} MB an upload. Zip or split it, "
                "or have the operator raise MARKOV_MAX_UPLOAD_MB."
            )
        await _run(ctx, "files", _train_files(ctx, format.lower()))

    @command(manage=True, limit="Read only this many messages, the newest first")
    async def history(
        self, ctx: Context, *, limit: app_commands.Range[int, 1, 100_000_000] | None = None
    ) -> None:
        """Learn from this channel's past messages and public threads.

        Runs in the background and survives a restart. Running it again counts nothing twice, and takes in
        every edit and delete that I missed.
        """
        require_reading(ctx)
        require_history(ctx.bot, ctx.managed)
        await _run(ctx, "history", _train_history(ctx, limit))

    @command(manage=True, mode="skipgram suits rare words; cbow is quicker")
    @app_commands.choices(mode=offer(list(MODES)))
    async def vectors(self, ctx: Context, *, mode: str = MODES[0]) -> None:
        """Train word vectors, for similar, analogy and map."""
        recipe = Recipe(mode.lower())
        state = await ctx.bot.library.summary(ChainKey.of_channel(ctx.managed.id))
        if not (state and state.size):
            raise UserError(
                "Vectors are trained on a channel's own text, and this one has none. "
                f"Start with {ctx.typed} train."
            )
        await _run(ctx, "vectors", _train_vectors(ctx, recipe))

    @command(manage=True)
    async def cancel(self, ctx: Context) -> None:
        """Stop the training that is running in this channel."""
        stopped = await ctx.bot.jobs.cancel(ctx.managed.id)
        await ctx.bot.library.channels.end_job(ctx.managed.id)
        if not stopped:
            raise UserError("No training is running in this channel.")
        kept = " What I have read so far is kept." if "history" in stopped else ""
        await ctx.answer(f"Stopped training: {', '.join(stopped)}.{kept}")


def require_open_place(ctx: Context) -> None:
    if audience.is_private_thread(ctx.channel):
        raise UserError("I never learn from a private thread. Run that in the channel itself.")


def require_reading(ctx: Context) -> None:
    require_open_place(ctx)
    if not ctx.bot.settings.read_messages:
        raise UserError("Whoever runs me has switched off learning from messages. Files still work.")


async def tell_parent(ctx: Context, notice: str) -> None:
    """A command in a thread covers the whole channel, whose members may not see the thread."""
    if ctx.managed.id != ctx.channel.id and isinstance(ctx.managed, discord.TextChannel):
        with suppress(discord.Forbidden):
            await ctx.managed.send(notice)


def borrowing_notes(ctx: Context) -> list[str]:
    use = ctx.preferences.use
    if use is None:
        return []
    return [f"I still speak from {name_of(key_of(use), ctx.home)} here. `{ctx.typed} use here` changes that."]


async def _run(ctx: Context, kind: Kind, work: Coroutine[Any, Any, None]) -> None:
    """Runs the rest of a command as the channel's job, so that it can be cancelled."""
    jobs = ctx.bot.jobs
    if kind in jobs.running(ctx.managed.id):
        work.close()
        raise UserError(f"I am already training {kind} here. Wait, or stop it with {ctx.typed} train cancel.")
    task = jobs.start(ctx.managed.id, kind, work)
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()
    elif not jobs.stopping:
        raise UserError("That training was cancelled.")


async def _train_files(ctx: Context, format: str) -> None:
    library, home = ctx.bot.library, ctx.managed
    stages: deque[str] = deque(maxlen=1)
    async with ctx.bot.jobs.turn(home.guild.id, "files"), ctx.bot.jobs.uploads:
        uploads = [(each.filename, io.BytesIO(await each.read())) for each in ctx.message.attachments]

        def documents() -> Iterator[Document]:
            for name, stream in uploads:
                with stream:
                    yield from read_stream(stream, name, format, library.limits)

        await ctx.bot.preferences.change(home)
        try:
            files = await library.train(
                ChainKey.of_channel(home.id), documents(), home.guild.id, progress=stages.append
            )
        except asyncio.CancelledError:
            if "Indexing" not in stages or ctx.bot.jobs.stopping:
                raise
            raise UserError(
                f"It was probably too late to cancel. {ctx.typed} stats lists the files, "
                f"and {ctx.typed} forget erases one."
            ) from None
    lines = [markdown.plain(line) for line in markdown.abridged(training_report(files), _MOST_REPORTED)]
    await ctx.answer(markdown.with_notes(lines or ["There was nothing to read."], borrowing_notes(ctx)))


async def _train_history(ctx: Context, limit: int | None) -> None:
    bot, home = ctx.bot, ctx.managed
    await bot.preferences.change(home, has_read=True)
    progress = await Progress.post(ctx, reading_notice(ctx.typed, "Reading history…"))
    await tell_parent(ctx, reading_notice(ctx.typed, f"Reading history, as asked in <#{ctx.channel.id}>."))
    job = HistoryJob(bot, home, Bookmark(progress.channel, progress.message, limit))
    await bot.library.channels.begin_job(job.record)
    await job.run()


async def _train_vectors(ctx: Context, recipe: Recipe) -> None:
    home, status = ctx.managed, "Training word vectors…"

    def note(fraction: float) -> None:
        nonlocal status
        status = f"Training word vectors: {fraction:.0%}…"

    async def train() -> str:
        async with ctx.bot.jobs.turn(home.guild.id, "vectors"):
            vectors = await ctx.bot.library.train_vectors(ChainKey.of_channel(home.id), recipe, note)
        done = f"Done: vectors for {counted(len(vectors.words), 'word')}. Try `{ctx.typed} similar WORD`."
        return markdown.with_notes([done], borrowing_notes(ctx))

    progress = await Progress.post(ctx, status)
    await progress.follow(train(), lambda: status, cancelled="Stopped training word vectors.")
