"""Stores the messages of files."""

import time
from array import array
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, repeat
from typing import Any, NamedTuple

from engine.errors import StoreError
from engine.keys import ChainKey
from engine.limits import Limits
from engine.messages import Kind, Message
from engine.selection import Content
from engine.store import chains, erasure, exclusions, sources, staging
from engine.store.blocks import Block, File, count_words
from engine.store.bodies import split_bodies
from engine.store.chains import ChainState
from engine.store.database import Database, Transaction
from engine.store.overlap import Overlaps
from engine.store.sources import READING, StoredFile
from engine.store.tables import messages, texts

_KNOWN = "already learned"
_EXAMPLES = 3


@dataclass
class Upload:
    """Where some files go, and who brings them."""

    key: ChainKey
    guild: int | None = None
    channel: int = 0  # whose audience their chat keeps, in a server's named chain
    verified: bool = False  # vouches for their authors, who then feed `@member`


class Hooks(NamedTuple):
    before_block: Callable[[], Awaitable[None]]  # called while no lock is held
    stored: Callable[[list[Any]], Awaitable[None]]  # only for an empty chain: a block, as a `Batch`'s fields
    finishing: Callable[[], None]


@dataclass
class _Planned:
    file: File
    source: StoredFile
    known: int  # messages at its start that the chain holds


async def record(
    database: Database,
    upload: Upload,
    files: list[File],
    limits: Limits,
    hooks: Hooks,
) -> ChainState | None:
    """Store all of the files or none. Returns the chain's new state if it holds nothing else."""
    growth = chains.Growth(limits)
    async with staging.claim(database, upload.key, upload.guild) as (transaction, chain):
        await growth.survey(transaction, {upload.guild or chain.guild_id or 0})
        planned, outdated = await _plan(transaction, chain, upload, files)
    try:
        size = 0
        for each in planned:
            numbers, blocks = array("q"), each.file.blocks
            blocks.reverse()
            while blocks:
                block, columns = blocks.pop(), []
                await hooks.before_block()
                async with staging.step(database, chain, len(block.sizes)) as transaction:
                    held = each.known - len(numbers)
                    # Numbered only now, so that `texts` is appended to whoever wrote between the steps.
                    each.source = each.source._replace(id=each.source.id or transaction.tick())
                    numbers.extend(range(transaction.tick(len(block.sizes)), transaction.clock + 1))
                    wanted = await _admitted(transaction, chain, block, held, each.file.skipped)
                    if wanted is None or any(wanted):
                        columns = await _add(
                            transaction, chain, upload, numbers, each.source.id, block, wanted
                        )
                        growth.add(chain, upload.guild, len(columns[0]), added := sum(columns[-1]))
                        size += added
                if columns:
                    batch = _report(each.file, upload, each.source.id, columns)
                    if not chain.size:
                        await hooks.stored(batch)
        async with staging.step(database, chain) as transaction:
            alone = await staging.publish(transaction, chain, sum(file.messages for file in files), size)
            for each in (each for each in planned if each.file.messages):
                await sources.record(transaction, chain.id, each.source)
            if outdated:
                await erasure.erase(
                    transaction, (messages.c.chain_id == chain.id) & messages.c.source_id.in_(outdated)
                )
            if outdated or not alone:
                await erasure.drop_empty_sources(transaction, [chain.id])
            unshared = {"shared": None} if any(file.has_chat for file in files) else {}
            await chains.change(transaction, chain.id, guild_id=upload.guild or chain.guild_id, **unshared)
            state = (await chains.named(transaction, [chain.key]))[chain.key]
            hooks.finishing()
    except BaseException:
        with suppress(StoreError):  # then the next training or chore does it
            await staging.discard(database, chain)
        raise
    return state if alone and state.size and not chain.size else None


async def _plan(
    transaction: Transaction, chain: ChainState, upload: Upload, files: list[File]
) -> tuple[list[_Planned], list[int]]:
    """The files that have something new, and the stored ones that they replace."""
    planned, replaced = [], []
    overlaps = Overlaps(transaction, chain.id, await sources.files(transaction, chain.id))
    for file in (file for file in files if file.length):
        known, outdated = await overlaps.of(file)
        if outdated and not outdated.reading and file.is_script and await overlaps.is_whole(outdated):
            replaced.append(outdated.id)
            overlaps.stored.remove(outdated)
            known, file.renewed = 0, True
        file.duplicate = known == file.length
        if file.duplicate:
            file.blocks.clear()
            continue
        digest = file.digests([file.length])[file.length]
        source = StoredFile(0, file.name, upload.channel, READING, file.length, digest, file.fingerprint)
        overlaps.stored.append(source)
        planned.append(_Planned(file, source, known))
    return planned, replaced


async def _add(
    transaction: Transaction,
    chain: ChainState,
    upload: Upload,
    numbers: Sequence[int],
    source: int,
    block: Block,
    wanted: list[bool] | None,
) -> list[Any]:
    """Store a block's wanted messages, and return their columns. `numbers` end with the block's own."""
    first = len(numbers) - len(block.sizes)
    links = [
        -numbers[at + link] if -at <= link < 0 else max(link, 0)
        for at, link in enumerate(block.replies, first)
    ]
    columns: list[Any] = [numbers[first:], block.bodies(), block.ids, block.authors, block.times, block.kinds]
    columns += [block.sizes, links]
    if wanted is not None:
        columns = [list(compress(column, wanted)) for column in columns]
    seqs, bodies, ids, authors, times, kinds, sizes, replies = columns
    now = int(time.time())
    ids, times = [number or None for number in ids], [sent or now for sent in times]
    rows = zip(
        repeat(chain.id), seqs, repeat(source), repeat(None), ids, authors,
        repeat(upload.verified), times, repeat(0), kinds, sizes, replies, repeat(True)
    )  # fmt: skip
    await transaction.insert(messages, list(rows))
    sealed = bodies
    if transaction.cipher.check:
        sealed = [
            transaction.cipher.seal(body, f"texts {seq}") for seq, body in zip(seqs, bodies, strict=True)
        ]
    await transaction.insert(texts, list(zip(seqs, sealed, strict=True)))
    return [seqs, bodies, ids, authors, times, kinds, replies, sizes]


def _report(file: File, upload: Upload, source: int, columns: list[Any]) -> list[Any]:
    """Count stored messages in their file's report, and return them as the fields of a `Batch`."""
    seqs, bodies, ids, authors, times, kinds, replies, _ = columns
    spoken, speakers = split_bodies(bodies)
    file.messages += len(spoken)
    file.words += count_words(b" ".join(spoken))
    file.has_chat = file.has_chat or Kind.CHAT in kinds
    file.examples = file.examples or [
        Message(spoken[at].decode(), speaker=speakers[at] if speakers else "")
        for at in range(0, len(spoken), -(-len(spoken) // _EXAMPLES))
    ]
    keys = [number or -seq for number, seq in zip(ids, seqs, strict=True)]
    authors = list(authors) if upload.verified else [-author for author in authors]
    contents = list(map({int(kind): int(Content.of_file(kind)) for kind in Kind}.__getitem__, kinds))
    places = [source] * len(keys)
    return [keys, authors, list(kinds), spoken, contents, times, replies, places, speakers]


async def _admitted(
    transaction: Transaction, chain: ChainState, block: Block, held: int, skipped: Counter[str]
) -> list[bool] | None:
    """Which of a block's messages may be stored, or None for all. The first `held` were stored before."""
    if held <= 0 and not (any(block.ids) or any(block.authors) or any(block.times)):
        return None
    ids = set(block.ids) - {0}
    excluded = await exclusions.relevant(transaction, [chain.key], set(block.authors))
    gone = {number for owner, number in await exclusions.tombstones(transaction, ids) if owner == chain.id}
    known = {row.discord_id for row in await sources.with_ids(transaction, ids) if row.chain_id == chain.id}
    if held <= 0 and not (excluded or gone or known) and len(ids) == len(block.ids) - block.ids.count(0):
        return None
    wanted, now = [], int(time.time())
    for place, (number, author, sent) in enumerate(zip(block.ids, block.authors, block.times, strict=True)):
        reason = "deleted since" if number in gone else _KNOWN if number in known or place < held else ""
        if not reason and excluded and excluded.covers(chain.key, author, sent or now + 1, transaction.clock):
            reason = "opted out or forgotten"
        if reason:
            skipped[reason] += 1
        elif number:
            known.add(number)
        wanted.append(not reason)
    return wanted
