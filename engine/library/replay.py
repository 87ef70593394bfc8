"""Applies changes to an index in memory: those in the store, and those that wait to be stored."""

import asyncio
from collections.abc import Collection
from functools import partial

import numpy as np

from engine.chain.batch import Batch
from engine.chain.chain import Chain
from engine.keys import ChainKey
from engine.library.loaded import Loaded, Member
from engine.messages import Kind
from engine.selection import Content
from engine.store import changes
from engine.store.chains import ChainState
from engine.store.database import Database
from engine.store.events import Plan

_FEW = 500  # messages that are quicker to read on the event loop than through a thread
_INLINE_SIZE = 10_000  # bytes added and tokens removed, unless much has changed since it was built
_INLINE_DRIFT = 500_000


class _Changes:
    """Gathers the members' changes, as one change to the index costs about as much as many."""

    def __init__(self, chain: Chain) -> None:
        self._chain = chain
        self._removed: list[np.ndarray] = []  # rows
        self._added: list[tuple[Batch, int]] = []

    async def note(self, member: Member, removed: Collection[int], batch: Batch | None = None) -> None:
        """Some keys to remove, and then some messages to add."""
        if removed:
            if any(
                slot == member.slot and not set(each.keys).isdisjoint(removed) for each, slot in self._added
            ):
                await self.apply()
            find = partial(self._chain.find, removed, member.slot)
            self._removed.append(find() if len(removed) < _FEW else await asyncio.to_thread(find))
        if batch and batch.keys:
            self._added.append((batch, member.slot))
            if len(batch.keys) >= _FEW:
                await self.apply()

    async def apply(self) -> None:
        chain, removed, added = self._chain, self._removed, self._added
        if not (removed or added):
            return
        self._removed, self._added = [], []
        rows = np.unique(np.concatenate(removed)) if removed else np.empty(0, np.int64)

        def change() -> None:
            chain.set_present(rows, False)
            if added:
                slots = np.array([slot for batch, slot in added for _ in batch.keys], np.int16)
                chain.add(Batch.joined([batch for batch, _ in added]), slots)

        size = sum(len(text) for batch, _ in added for text in batch.texts) + chain.tokens_in(rows)
        if size < _INLINE_SIZE and chain.unsorted < _INLINE_DRIFT:
            change()
        else:
            await asyncio.to_thread(change)


async def follow(
    database: Database, loaded: Loaded, states: dict[ChainKey, ChainState], plan: Plan | None = None
) -> bool:
    """Show the chains as they will be once the plan is stored. What the store then refuses is taken back.

    Returns False, leaving the index useless, if loading again is quicker or the only way.
    """
    members, pending = loaded.members, _Changes(loaded.chain)
    for key in states.keys() - members.keys():
        members[key] = Member(states[key]._replace(version=0, size=0, messages=0), len(members))
    if not _is_quick(members, states):
        return False
    planned = {event.chain for event in plan.fresh} | {row.chain_id for row in plan.stale} if plan else set()
    pages = await _heard_in_several(database, members, states)
    for key, member in members.items():
        state = states[key]
        if page := pages.get(state.id):
            await _note_stored(pending, member, Batch(*page.columns(database.cipher)))
        elif member.state.version != state.version and not await _replay(database, pending, member, state):
            return False
        member.state = state
        if plan and (member.ahead or key.channel in planned or state.id in planned):
            await _lay_over(pending, member, plan)
    await pending.apply()
    return True


async def _heard_in_several(
    database: Database, members: dict[ChainKey, Member], states: dict[ChainKey, ChainState]
) -> dict[int, changes.Page]:
    """The few new messages of a server's channels, as a query for each would keep its readers waiting."""
    spans = [
        (own.state, states[key]) for key, own in members.items() if own.state.version != states[key].version
    ]
    spans = [(then, now) for then, now in spans if now.erased <= then.version]
    if len(spans) < 2 or sum(now.messages - then.messages for then, now in spans) >= _FEW:
        return {}
    pages = await changes.heard(database, spans, max(own.state.version for own in members.values()))
    return {chain: page for chain, page in pages.items() if all(page.screened)}


def _is_quick(members: dict[ChainKey, Member], states: dict[ChainKey, ChainState]) -> bool:
    """Whether replaying the changes is both possible and quicker than loading again."""
    growth = size = 0
    for key, member in members.items():
        if not (state := states.get(key)) or (member.state.id, member.state.epoch) != (state.id, state.epoch):
            return False
        growth, size = growth + state.size - member.state.size, size + state.size
    return growth < max(1 << 20, size // 4)


async def _replay(database: Database, pending: _Changes, member: Member, state: ChainState) -> bool:
    """Note what has been stored since the member's version. Returns False if that is not known."""
    ahead, after, cipher = member.ahead, member.state.version, database.cipher
    if state.erased > after > 0:
        if (keys := await changes.erased(database, state.id, after, state.version)) is None:
            return False
        await pending.note(member, [key for key in keys if key not in ahead])
    few = state.messages - member.state.messages < _FEW
    async for page in changes.added(database, state, after, few):
        small = few and all(page.screened)
        batch = Batch(*(page.columns(cipher) if small else await asyncio.to_thread(page.columns, cipher)))
        await _note_stored(pending, member, batch)
    return True


async def _note_stored(pending: _Changes, member: Member, batch: Batch) -> None:
    outdated, ahead = [], member.ahead
    if ahead:  # nearly always, they were stored just as they are shown
        stored = zip(batch.keys, batch.texts, strict=True)
        outdated = [key for key, text in stored if ahead.get(key, text) != text]
        shown = ahead.keys() - outdated
        for key in batch.keys:
            ahead.pop(key, None)
        batch = batch.without(shown)
    await pending.note(member, outdated, batch)


async def _lay_over(pending: _Changes, member: Member, plan: Plan) -> None:
    own, ahead, channel = member.state, member.ahead, member.state.key.channel
    fresh = {event.id: event for event in plan.fresh if event.chain == channel and event.text}
    kept = {key for key, text in ahead.items() if key in fresh and fresh[key].text.encode() == text}
    gone = {*ahead, *(row.discord_id for row in plan.stale if row.chain_id == own.id)} - kept
    member.ahead = texts = {key: event.text.encode() for key, event in fresh.items()}
    rows = [
        (key, each.author, Kind.CHAT, texts[key], Content.HEARD, each.time, each.reply_to, each.channel)
        for key, each in fresh.items()
        if key not in kept
    ]
    await pending.note(member, gone, Batch(*map(list, zip(*rows, strict=True))) if rows else None)
