"""The commands under `train`. Each acts on the channel's own chain, never on one that it borrows."""

import asyncio
import io
from collections import deque
from collections.abc import Coroutine, Iterator
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.command import Group, Trait, command, offer
from bot.commands.context import Context
from bot.commands.notices import borrowing_notes, require_open_place, require_reading, tell_parent
from bot.services.history.job import Bookmark, HistoryJobs, reading_notice
from bot.services.jobs import Job, Jobs
from bot.services.progress import Progress
from engine.errors import UserError
from engine.keys import ChainKey
from engine.library import Library
from engine.readers import FORMATS, Document, read_stream
from engine.reports import counted, training_report
from engine.vectors.recipe import MODES, Recipe

_MOST_REPORTED = 12


class Training(commands.Cog):
    def __init__(self, library: Library, jobs: Jobs, history: HistoryJobs) -> None:
        self._library, self._jobs, self._history = library, jobs, history
        self._uploads = asyncio.Semaphore(2)  # in all servers, as each is held in memory

    @command(
        "+ attached files",
        Trait.MANAGE,
        Group.TRAIN,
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
        attachments, most = ctx.message.attachments, self._library.limits.upload_mb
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
        await self._run(ctx, Job.FILES, self._train_files(ctx, format.lower()))

    @command("", Trait.MANAGE, Group.TRAIN, limit="Read only this many messages, the newest first")
    async def history(
        self, ctx: Context, *, limit: app_commands.Range[int, 1, 100_000_000] | None = None
    ) -> None:
        """Learn from this channel's past messages and public threads.

        Runs in the background and survives a restart. Running it again counts nothing twice, and takes in
        every edit and delete that I missed.
        """
        require_reading(ctx)
        self._history.reader.require_access(ctx.managed)
        await self._run(ctx, Job.HISTORY, self._train_history(ctx, limit))

    @command("", Trait.MANAGE, Group.TRAIN, mode="skipgram suits rare words; cbow is quicker")
    @app_commands.choices(mode=offer(list(MODES)))
    async def vectors(self, ctx: Context, *, mode: str = MODES[0]) -> None:
        """Train word vectors, for similar, analogy and map."""
        recipe = Recipe(mode.lower())
        state = await self._library.summary(ChainKey.of_channel(ctx.managed.id))
        if not (state and state.size):
            raise UserError(
                "Vectors are trained on a channel's own text, and this one has none. "
                f"Start with {ctx.typed} train."
            )
        await self._run(ctx, Job.VECTORS, self._train_vectors(ctx, recipe))

    @command("", Trait.MANAGE, Group.TRAIN)
    async def cancel(self, ctx: Context) -> None:
        """Stop the training that is running in this channel."""
        stopped = await self._jobs.cancel(ctx.managed.id)
        await self._library.channels.end_job(ctx.managed.id)
        if not stopped:
            raise UserError("No training is running in this channel.")
        kept = " What I have read so far is kept." if Job.HISTORY in stopped else ""
        await ctx.answer(f"Stopped training: {', '.join(stopped)}.{kept}")

    async def _run(self, ctx: Context, kind: Job, work: Coroutine[Any, Any, None]) -> None:
        """Runs the rest of a command as the channel's job, so that it can be cancelled."""
        jobs = self._jobs
        if kind in jobs.running(ctx.managed.id):
            work.close()
            raise UserError(
                f"I am already training {kind} here. Wait, or stop it with {ctx.typed} train cancel."
            )
        task = jobs.start(ctx.managed.id, kind, work)
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()
        elif not jobs.stopping:
            raise UserError("That training was cancelled.")

    async def _train_files(self, ctx: Context, format: str) -> None:
        library, home = self._library, ctx.managed
        stages: deque[str] = deque(maxlen=1)
        async with self._library.limiter.turn(Job.FILES, home.guild.id), self._uploads:
            uploads = [(each.filename, io.BytesIO(await each.read())) for each in ctx.message.attachments]

            def documents() -> Iterator[Document]:
                for name, stream in uploads:
                    with stream:
                        yield from read_stream(stream, name, format, library.limits)

            await ctx.services.preferences.change(home)
            try:
                files = await library.train(
                    ChainKey.of_channel(home.id), documents(), home.guild.id, progress=stages.append
                )
            except asyncio.CancelledError:
                if "Indexing" not in stages or self._jobs.stopping:
                    raise
                raise UserError(
                    f"It was probably too late to cancel. {ctx.typed} stats lists the files, "
                    f"and {ctx.typed} forget erases one."
                ) from None
        lines = [markdown.plain(line) for line in markdown.abridged(training_report(files), _MOST_REPORTED)]
        await ctx.answer(markdown.with_notes(lines or ["There was nothing to read."], borrowing_notes(ctx)))

    async def _train_history(self, ctx: Context, limit: int | None) -> None:
        await ctx.services.preferences.change(ctx.managed, has_read=True)
        report = await ctx.post_progress(reading_notice(ctx.typed, "Reading history…"))
        await tell_parent(
            ctx, reading_notice(ctx.typed, f"Reading history, as asked in <#{ctx.channel.id}>.")
        )
        await self._history.run(ctx.managed, Bookmark(ctx.channel.id, report.id, limit))

    async def _train_vectors(self, ctx: Context, recipe: Recipe) -> None:
        home, status = ctx.managed, "Training word vectors…"

        def note(fraction: float) -> None:
            nonlocal status
            status = f"Training word vectors: {fraction:.0%}…"

        async def train() -> str:
            async with self._library.limiter.turn(Job.VECTORS, home.guild.id):
                vectors = await self._library.train_vectors(ChainKey.of_channel(home.id), recipe, note)
            done = f"Done: vectors for {counted(len(vectors.words), 'word')}. Try `{ctx.typed} similar WORD`."
            return markdown.with_notes([done], borrowing_notes(ctx))

        progress = Progress(ctx.bot, self._jobs, ctx.channel.id, (await ctx.post_progress(status)).id)
        await progress.follow(train(), lambda: status, cancelled="Stopped training word vectors.")
