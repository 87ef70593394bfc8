"""Erasure on request. Each call returns once the text is gone from the database's bytes, if that can be."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from itertools import batched

from sqlalchemy import ColumnElement, delete, false, select, true

from engine.chain.bans import BanList, Bans
from engine.errors import BusyError, StoreError, UserError
from engine.keys import ChainKey
from engine.library.learner import Learner
from engine.library.memory import MemoryBudget
from engine.library.vectors import VectorStore
from engine.messages import Kind
from engine.options import Criteria
from engine.store import chains, changes, erasure, exclusions, sources, tables
from engine.store.chains import ChainState
from engine.store.database import Database, Transaction
from engine.store.tables import messages

log = logging.getLogger(__name__)

_IS_CHAT = messages.c.kind == int(Kind.CHAT)
_ROW = tables.chains.c


class Eraser:
    """The methods that erase return how many messages they did."""

    def __init__(
        self, database: Database, learner: Learner, vectors: VectorStore, memory: MemoryBudget
    ) -> None:
        self._database, self._learner, self._vectors, self._memory = database, learner, vectors, memory
        self.lingering = False  # erased text may still lie in the database's bytes, until the next `scrub`

    @asynccontextmanager
    async def _writing(self) -> AsyncIterator[Transaction]:
        """A transaction, after all that has been heard.

        It waits for another's write, however long that is.
        """
        async with AsyncExitStack() as stack:
            transaction = None
            while not transaction:
                with suppress(BusyError):
                    await self._learner.flush()
                    transaction = await stack.enter_async_context(self._database.writing())
            yield transaction

    @asynccontextmanager
    async def _erasing(self) -> AsyncIterator[Transaction]:
        async with self._writing() as transaction:
            yield transaction
        try:
            # What was deleted a moment ago is in no row now, but may still be in a snapshot.
            await self.scrub()
        except StoreError as error:
            self.lingering = True
            log.warning("An erasure is stored, and its traces go later. %s", error)

    async def unscrubbed(self) -> list[ChainState]:
        async with self._database.reading() as reader:
            return await chains.matching(reader, _ROW.erased > _ROW.scrubbed)

    async def scrub(self, due: list[ChainState] | None = None) -> None:
        """Take deleted and edited messages out of snapshots, vectors and the log.

        With `due`, from `unscrubbed`, only those that had been deleted by then.
        """
        for _ in range(3):
            states, due = await self.unscrubbed() if due is None else due, None
            clean = {state.key: state.vectors and await self._vectors.prune(state) for state in states}
            if not states:
                break
            async with self._database.writing() as transaction:
                # Vectors that were stored meanwhile have not been pruned.
                now = await chains.named(transaction, clean)
                done = [
                    state for state in states if now.get(state.key, state).vectors in (0, clean[state.key])
                ]
                if done:
                    await erasure.drop_stale_snapshots(
                        transaction, {state.id: state.erased for state in done}
                    )
            if len(done) == len(states):
                break
        self.lingering = not await self._database.flush_log()

    async def messages(self, keys: list[ChainKey], criteria: Criteria) -> int:
        """What matches all of the criteria, in these chains."""
        await self._learner.flush()
        scanned = {key: await self._scan(key, criteria) for key in keys if criteria.text or criteria.speaker}
        since = max(1, int(time.time()) - criteria.seconds) if criteria.seconds else 0
        common = (messages.c.sent >= since if since else true()) & (
            messages.c.author_id == criteria.author if criteria.author else true()
        )
        count = 0
        async with self._erasing() as transaction:
            states = await chains.named(transaction, keys)
            if criteria.file:
                common &= messages.c.source_id.in_(await _files_named(transaction, states, criteria.file))
            elif not scanned:
                for key in keys:
                    await exclusions.exclude(transaction, key, criteria.author or None, since)
            for key, state in states.items():
                own = common & (messages.c.chain_id == state.id)
                for seqs in batched(scanned[key], 5000, strict=False) if scanned else [()]:
                    which = own & messages.c.seq.in_(seqs) if scanned else own
                    if scanned:
                        await erasure.keep_out(transaction, which)
                    count += await erasure.forget(transaction, which)
            await erasure.drop_empty_sources(transaction, [state.id for state in states.values()])
        return count

    async def _scan(self, key: ChainKey, criteria: Criteria) -> list[int]:
        """The messages that hold a phrase or are a speaker's.

        Read from the store, as no index holds secrets.
        """
        state, matches, found = await chains.state_of(self._database, key), _matcher(criteria), []

        def search(page: changes.Page) -> list[int]:
            texts, speakers = page.opened(self._database.cipher)
            rows = zip(page.seqs, texts, speakers or [""] * len(texts), strict=True)
            return [seq for seq, text, speaker in rows if matches(text.decode(), speaker)]

        if state:
            async for page in changes.added(self._database, state):
                found += await asyncio.to_thread(search, page)
        return found

    async def expired(self, key: ChainKey, before: int) -> None:
        """The chat that was sent before a time. The next `scrub` takes it out of the bytes."""
        which = _in_chains(_ROW.name == key) & _IS_CHAT & (messages.c.sent < before)
        if await self._database.rows(select(messages.c.seq).where(which).limit(1)):
            async with self._database.writing() as transaction:
                await erasure.drop_empty_sources(transaction, list(await erasure.erase(transaction, which)))

    async def thread(self, key: ChainKey, thread: int) -> int:
        async with self._erasing() as transaction:
            return await erasure.forget(
                transaction, _in_chains(_ROW.name == key) & (messages.c.channel_id == thread)
            )

    async def everything(self, keys: list[ChainKey]) -> int:
        async with self._erasing() as transaction:
            return await self._drop(transaction, keys)

    async def _drop(self, transaction: Transaction, keys: list[ChainKey]) -> int:
        for key in keys:
            self._memory.release(key)
            await exclusions.clear(transaction, key)
            if key.channel:
                await exclusions.exclude(transaction, key, None, 0)
        return await erasure.drop_chains(transaction, _ROW.name.in_(keys))

    async def channel(self, channel: int) -> int:
        """A deleted channel's chain, settings and jobs, and the chat that was uploaded in it."""
        async with self._erasing() as transaction:
            await transaction.run(delete(tables.channels).where(tables.channels.c.id == channel))
            await transaction.run(delete(tables.jobs).where(tables.jobs.c.channel_id == channel))
            uploads = false()
            for row in await transaction.rows(
                select(tables.sources).where(tables.sources.c.channel_id == channel)
            ):
                uploads |= (messages.c.chain_id == row.chain_id) & (messages.c.source_id == row.id)
            count = await erasure.forget(transaction, uploads & _IS_CHAT)
            return count + await self._drop(transaction, [ChainKey.of_channel(channel)])

    async def server(self, guild: int) -> int:
        """All that is known of a server."""
        async with self._erasing() as transaction:
            configured = await transaction.rows(
                select(tables.channels.c.id).where(tables.channels.c.guild_id == guild)
            )
            own = (_ROW.guild_id == guild) | _ROW.name.in_(
                [ChainKey.of_channel(row.id) for row in configured]
            )
            names = select(_ROW.name).where(own)
            await transaction.run(delete(tables.exclusions).where(tables.exclusions.c.chain.in_(names)))
            for table in (tables.channels, tables.servers, tables.jobs, tables.departures):
                await transaction.run(delete(table).where(table.c.guild_id == guild))
            return await erasure.drop_chains(transaction, own)

    async def opt_out(self, author: int) -> int:
        """In every chain, and for all later learning and training."""
        async with self._erasing() as transaction:
            await exclusions.opt_out(transaction, author)
            return await erasure.forget(transaction, messages.c.author_id == author)

    async def forbid_imitation(self, author: int) -> None:
        async with self._writing() as transaction:
            await exclusions.forbid_imitation(transaction, author)

    async def opt_in(self, author: int) -> bool:
        """Let what they write from now on be learned. Returns whether they had opted out of anything."""
        async with self._writing() as transaction:
            return await exclusions.opt_in(transaction, author)

    async def choices_of(self, *authors: int) -> exclusions.Choices:
        async with self._database.fast_read() as reader:
            return await exclusions.choices_of(reader, authors)


def _in_chains(which: ColumnElement[bool]) -> ColumnElement[bool]:
    return messages.c.chain_id == select(_ROW.id).where(which).scalar_subquery()


def _matcher(criteria: Criteria) -> Callable[[str, str], bool]:
    """A phrase matches as a ban on it would."""
    phrase, name = Bans(BanList(frozenset([criteria.text]))), criteria.speaker.casefold().split()
    return lambda text, speaker: (
        (not name or speaker.casefold().split() == name) and not (criteria.text and phrase.allow(text))
    )


async def _files_named(transaction: Transaction, states: dict[ChainKey, ChainState], name: str) -> list[int]:
    """The files of this name or, failing that, of this name in any case and folder."""
    files = [file for state in states.values() for file in await sources.files(transaction, state.id)]
    found = [file.id for file in files if file.name == name] or [
        file.id for file in files if f"/{file.name}".casefold().endswith(f"/{name}".casefold())
    ]
    if not found:
        # Of several chains, some may be hidden from whoever reads this.
        names = sorted({file.name for file in files})
        known = (
            f" It has: {', '.join(names[:15])}{', …' * (len(names) > 15)}." if names else " It has no files."
        )
        listed = known if len(states) < 2 and not any(file.channel for file in files) else ""
        raise UserError(f"The chain has no file named “{name[:100]}”.{listed}")
    return found
