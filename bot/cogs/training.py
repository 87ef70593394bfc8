"""The commands under `train`. None changes a chain that the channel only borrows."""

import asyncio
import dataclasses
import io
from collections import deque
from collections.abc import Coroutine, Iterator
from pathlib import PurePath
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.command import Group, Trait, command, offer
from bot.commands.context import Context
from bot.commands.notices import (
    learning_notice,
    named_chain,
    require_open_place,
    require_reading,
    tell_parent,
    voice_notes,
)
from bot.services.enrolment import Enrolment, describe
from bot.services.history.job import Bookmark, HistoryJobs, job_key, reading_notice
from bot.services.jobs import Job, Jobs
from bot.services.preferences import Scope
from bot.services.progress import Progress
from bot.services.voices import Kind, sources_of
from engine.errors import UserError
from engine.keys import ChainKey
from engine.library import Library, Upload
from engine.readers import FORMATS, Document, read_stream
from engine.reports import counted, examples, training_report
from engine.vectors.recipe import MODES, Recipe

_MOST_REPORTED, _MOST_NAMED = 12, 50
_NAME = "One of this server's named chains, instead"


class Training(commands.Cog):
    def __init__(self, library: Library, jobs: Jobs, history: HistoryJobs, enrolment: Enrolment) -> None:
        self._library, self._jobs, self._history, self._enrolment = library, jobs, history, enrolment
        self._uploads = asyncio.Semaphore(2)  # in all servers, as each is held in memory

    @command(
        "+ attached files",
        Trait.MANAGE,
        Group.TRAIN,
        file="A book, a chat export, or a zip of them",
        format="How to read it, if I guess wrong",
        field="The column or JSON key that holds the text",
        name=_NAME,
    )
    @app_commands.choices(format=offer(list(FORMATS)))
    async def files(
        self,
        ctx: Context,
        file: discord.Attachment | None = None,
        *,
        format: str = "auto",
        field: str = "",
        name: str = "",
    ) -> None:
        """Add attached files to this channel's chain.

        Takes books, plays, subtitles, lyrics, chat exports, JSON and tables, also in zip and gz.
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
        key = named_chain(ctx, name) if name else ChainKey.of_channel(ctx.managed.id)
        own = (
            {each.key for each in await self._library.chains(ctx.server) if each.server and each.key.name}
            if name
            else ()
        )
        if len(own) >= _MOST_NAMED and key not in own:
            raise UserError(
                f"A server can have {_MOST_NAMED} named chains. Erase one with {ctx.typed} forget all "
                "name=NAME."
            )
        await self._run(ctx, ctx.managed, Job.FILES, self._train_files(ctx, key, format.lower(), field))

    @command(
        "[all]",
        Trait.MANAGE,
        Group.TRAIN,
        limit="Read only this many messages of a channel, the newest first",
        all="Every channel that is open to everyone and not age-restricted",
        role="With all, on a gated server: the role that counts as everyone",
    )
    async def history(
        self,
        ctx: Context,
        *,
        limit: app_commands.Range[int, 1, 100_000_000] | None = None,
        all: bool = False,
        role: discord.Role | None = None,
    ) -> None:
        """Learn from past messages and public threads, here or in all open channels.

        Runs in the background and survives a restart. Running it again counts nothing twice, and takes in
        every edit and delete that I missed.
        """
        require_reading(ctx)
        if all:
            await self.read_server(ctx, role.id if role else None, limit)
            return
        if role:
            raise UserError(f"role= goes with {ctx.typed} train history all.")
        self._history.reader.require_access(ctx.managed)
        await self._run(ctx, ctx.managed, Job.HISTORY, self._read_channel(ctx, limit))

    @command("", Trait.MANAGE, Group.TRAIN, mode="skipgram suits rare words; cbow is quicker", name=_NAME)
    @app_commands.choices(mode=offer(list(MODES)))
    async def vectors(self, ctx: Context, *, mode: str = MODES[0], name: str = "") -> None:
        """Train word vectors, for similar, analogy and map.

        Where I speak from the whole server, they are the server's, from its open channels.
        """
        recipe, channels = Recipe(mode.lower()), frozenset[int]()
        key = named_chain(ctx, name) if name else ChainKey.of_channel(ctx.managed.id)
        if not name and any(each.kind is Kind.SERVER for each in sources_of(ctx.preferences.use)):
            key = ChainKey.of_server(ctx.whole_server().id)
            channels = frozenset(each.id for each in ctx.services.coverage.open_channels(ctx.managed.guild))
        elif not getattr(await self._library.summary(key), "size", 0):
            whose = "a named chain" if name else "a channel"
            raise UserError(
                f"Vectors are trained on {whose}'s own text, and this one has none. Start with {ctx.typed} "
                "train."
            )
        await self._run(ctx, ctx.managed, Job.VECTORS, self._train_vectors(ctx, key, recipe, channels))

    @command("", Trait.MANAGE, Group.TRAIN)
    async def cancel(self, ctx: Context) -> None:
        """Stop the training that is running in this channel, or else the whole server's."""
        scope: Scope = ctx.managed
        if not self._jobs.running(scope.id) and self._jobs.running(job_key(ctx.managed.guild)):
            scope = ctx.whole_server()
        if not (stopped := await self._history.cancel(scope)):
            raise UserError("No training is running in this channel.")
        ctx.audit(scope, "stopped training")
        kept = " What I have read so far is kept." if Job.HISTORY in stopped else ""
        await ctx.answer(f"Stopped training: {', '.join(stopped)}.{kept}")

    async def _run(self, ctx: Context, scope: Scope, kind: Job, work: Coroutine[Any, Any, None]) -> None:
        """Run the rest of a command as a job, so that it can be cancelled."""
        jobs = self._jobs
        if kind in jobs.running(job_key(scope)):
            work.close()
            raise UserError(
                f"I am already training {kind} here. Wait, or stop it with {ctx.typed} train cancel."
            )
        task = jobs.start(job_key(scope), kind, work)
        await asyncio.wait([task])
        if not task.cancelled():
            task.result()
        elif not jobs.stopping:
            raise UserError("That training was cancelled.")

    async def _train_files(self, ctx: Context, key: ChainKey, format: str, field: str) -> None:
        library, home, blocked = self._library, ctx.managed, set(ctx.preferences.blocked)
        stages: deque[str] = deque(maxlen=1)
        async with self._library.limiter.turn(Job.FILES, home.guild.id), self._uploads:
            uploads = [(_name_of(each), io.BytesIO(await each.read())) for each in ctx.message.attachments]

            def documents() -> Iterator[Document]:
                for name, stream in uploads:
                    with stream:
                        for each in read_stream(stream, name, format, library.limits, field):
                            allowed = (message for message in each.messages if message.author not in blocked)
                            yield dataclasses.replace(each, messages=allowed) if blocked else each

            await ctx.services.preferences.change(home)
            try:
                upload = Upload(key, home.guild.id, home.id if key.name else 0)
                files = await library.train(upload, documents(), stages.append)
            except asyncio.CancelledError:
                if "Indexing" not in stages or self._jobs.stopping:
                    raise
                raise UserError(
                    f"It was probably too late to cancel. {ctx.typed} stats lists the files, "
                    f"and {ctx.typed} forget erases one."
                ) from None
        ctx.audit(home, f"trained {'a named chain' if key.name else 'me'} on {counted(len(files), 'file')}")
        lines = [ctx.gate.plain(line) for line in markdown.abridged(training_report(files), _MOST_REPORTED)]
        notes = (
            [f"Try `{ctx.typed} say from={key.name}`, or `{ctx.typed} use {key.name}`."]
            if key.name
            else voice_notes(ctx)
        )
        await ctx.answer(markdown.with_notes(lines or ["There was nothing to read."], notes))
        if ctx.interaction and (shown := examples(files)):
            await ctx.answer(
                "\n- ".join(["Some messages, as I read them:", *map(ctx.gate.plain, shown)]), private=True
            )

    async def _read_channel(self, ctx: Context, limit: int | None) -> None:
        home = ctx.managed
        await ctx.services.preferences.change(home, has_read=True)
        report = await ctx.post_progress(reading_notice(ctx.typed, home, "Reading history…"))
        ctx.audit(home, "had me read the history")
        await tell_parent(
            ctx, reading_notice(ctx.typed, home, f"Reading history, as asked in <#{ctx.channel.id}>.")
        )
        await self._history.run(home, Bookmark(ctx.channel.id, report.id, limit))

    async def read_server(self, ctx: Context, role: int | None, limit: int | None = None) -> None:
        guild = ctx.whole_server()
        survey = self._enrolment.survey(guild, role)

        async def read() -> None:
            state = reading_notice(ctx.typed, guild, "Reading history…")
            report = await ctx.post_progress(markdown.with_notes([state], describe(survey)))
            await self._enrolment.enrol(guild, role, survey)
            ctx.audit(guild, "had me read the history of the open channels")
            await self._enrolment.tell_members(
                ctx.home, guild, survey, learning_notice(ctx.typed, "this server's open channels")
            )
            await self._history.run(
                guild,
                Bookmark(ctx.channel.id, report.id, limit, channels=[each.id for each in survey.covered]),
            )

        await self._run(ctx, guild, Job.HISTORY, read())

    async def _train_vectors(
        self, ctx: Context, key: ChainKey, recipe: Recipe, channels: frozenset[int]
    ) -> None:
        home, status = ctx.managed, "Training word vectors…"

        def note(fraction: float) -> None:
            nonlocal status
            status = f"Training word vectors: {fraction:.0%}…"

        async def train() -> str:
            async with self._library.limiter.turn(Job.VECTORS, home.guild.id):
                vectors = await self._library.vectors.train(key, recipe, note, channels)
            ctx.audit(home.guild if key.server else home, "trained word vectors")
            done = f"Done: vectors for {counted(len(vectors.words), 'word')}. Try `{ctx.typed} similar WORD`."
            return markdown.with_notes([done], voice_notes(ctx) if key.channel else [])

        progress = Progress(
            ctx.bot, self._jobs, ctx.gate, ctx.channel.id, (await ctx.post_progress(status)).id
        )
        await progress.follow(train(), lambda: status, cancelled="Stopped training word vectors.")


def _name_of(attachment: discord.Attachment) -> str:
    """Discord strips a file's name of special characters.

    `title` then has it, perhaps without its extension.
    """
    suffix = "".join(
        PurePath(f"x{attachment.filename}").suffixes[-2 if attachment.filename.endswith(".gz") else -1 :]
    )
    title = attachment.title or attachment.filename
    return (
        title
        if title.lower().endswith(suffix.lower())
        else title.removesuffix(suffix.removesuffix(".gz")) + suffix
    )
