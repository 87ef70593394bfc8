"""Applies changes to an index in memory: those in the store, and those that wait to be stored."""

import asyncio

from engine.chain.batch import Batch
from engine.chain.chain import Chain
from engine.library.loaded import Member
from engine.messages import Kind
from engine.selection import Content
from engine.store import changes
from engine.store.chains import ChainState
from engine.store.database import Database
from engine.store.events import Plan

_FEW = 500  # messages that are quicker to read on the event loop than through a thread
_INLINE_TOKENS = 2000  # and so for a change to the index, unless much has changed since it was built
_INLINE_DRIFT = 500_000


def is_quick(member: Member, state: ChainState) -> bool:
    """Whether replaying the changes is both possible and quicker than loading again."""
    same = (member.state.id, member.state.epoch) == (state.id, state.epoch)
    return same and state.size - member.state.size < max(1 << 20, state.size // 4)


async def replay(database: Database, chain: Chain, member: Member, after: int, state: ChainState) -> bool:
    """Apply what was stored after a version. Returns False, having changed nothing, if that is not known."""
    ahead = member.ahead
    if state.erased > after > 0:
        if (keys := await changes.erased(database, state.id, after, state.version)) is None:
            return False
        await _change(chain, member, [key for key in keys if key not in ahead])
    if state.version > after:
        few = state.messages - member.state.messages < _FEW and after >= member.state.version > 0
        async for page in changes.added(database, state, after, few):
            small = few and all(page.screened)
            cipher = database.cipher
            batch = Batch(*(page.columns(cipher) if small else await asyncio.to_thread(page.columns, cipher)))
            outdated = []
            if ahead:  # nearly always, they were stored just as they are shown
                outdated = [
                    key
                    for key, text in zip(batch.keys, batch.texts, strict=True)
                    if ahead.get(key, text) != text
                ]
                shown = ahead.keys() - outdated
                for key in batch.keys:
                    ahead.pop(key, None)
                batch = batch.without(shown)
            await _change(chain, member, outdated, batch)
    member.state = state
    return True


async def lay_over(chain: Chain, member: Member, plan: Plan) -> None:
    """Show the chain as it will be once the plan is stored. What the store then refuses is taken back."""
    own, ahead = member.state, member.ahead
    fresh = {event.id: event for event in plan.fresh if event.chain == own.key.channel and event.text}
    kept = {key for key, text in ahead.items() if key in fresh and fresh[key].text.encode() == text}
    gone = {*ahead, *(row.discord_id for row in plan.stale if row.chain_id == own.id)} - kept
    new = [event for key, event in fresh.items() if key not in kept]
    member.ahead = {key: event.text.encode() for key, event in fresh.items()}
    rows = [
        (
            each.id,
            each.author,
            Kind.CHAT,
            member.ahead[each.id],
            Content.HEARD,
            each.time,
            each.reply_to,
            each.channel,
        )
        for each in new
    ]
    await _change(chain, member, list(gone), Batch(*map(list, zip(*rows, strict=True))) if rows else None)


async def _change(chain: Chain, member: Member, removed: list[int], batch: Batch | None = None) -> None:
    def apply() -> None:
        if removed:
            chain.remove(removed, member.slot)
        if batch and batch.keys:
            chain.add(batch, member.slot)

    if removed or (batch and batch.keys):
        tokens = sum(map(len, batch.texts)) if batch else 0
        tokens += chain.tokens_of(removed, member.slot) if len(removed) < _FEW else _INLINE_TOKENS
        if tokens < _INLINE_TOKENS and chain.unsorted < _INLINE_DRIFT:
            apply()
        else:
            await asyncio.to_thread(apply)
