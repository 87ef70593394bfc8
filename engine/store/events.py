"""Stores what the bot hears from Discord. Any event may come twice, or out of order."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, select

from engine.errors import UserError
from engine.keys import ChainKey
from engine.limits import Limits
from engine.messages import Kind
from engine.store import chains, exclusions, sources
from engine.store.bodies import split_bodies
from engine.store.chains import ChainState
from engine.store.database import Database, Transaction
from engine.store.erasure import erase
from engine.store.queries import Source
from engine.store.tables import erasures, messages, texts

_SCANNED = 20_000  # messages of a chain that are quick to read through
_TEXTS = select(texts)
_LIFT = delete(erasures).where(
    erasures.c.chain_id == bindparam("chain"), erasures.c.key == bindparam("id"), erasures.c.final
)


class MessageEvent(NamedTuple):
    """A message as it stands on Discord: new, edited, or read from history."""

    chain: int  # the channel whose chain it feeds
    guild: int
    channel: int  # that channel, or a thread of it
    id: int
    author: int
    time: int
    text: str  # cleaned; empty if nothing is left to learn
    revision: int = 0  # when it was last edited, in Unix milliseconds
    only_known: bool = False  # replace an earlier version, but do not add
    asked: int = 0  # the tick at which an admin asked for the history that it comes from
    reply_to: int = 0  # the message that it answers, by a reply link or a mention
    seen: int = 0  # the tick after which its page of history was requested

    @property
    def key(self) -> ChainKey:
        return ChainKey.of_channel(self.chain)

    @property
    def is_new(self) -> bool:
        """Whether it was just posted, and so takes no earlier text back."""
        return bool(self.text) and not (self.revision or self.only_known or self.asked or self.seen)


class DeleteEvent(NamedTuple):
    chain: int
    id: int

    @property
    def key(self) -> ChainKey:
        return ChainKey.of_channel(self.chain)


Event = MessageEvent | DeleteEvent


@dataclass
class Plan:
    stale: list[Any] = field(default_factory=list)  # rows of `messages`
    fresh: list[MessageEvent] = field(default_factory=list)
    tombstones: list[tuple[int, int]] = field(default_factory=list)  # a chain's id and a message's
    lifted: list[tuple[int, int]] = field(default_factory=list)  # tombstones of messages that still exist


async def plan(reader: Source, events: Sequence[Event], states: dict[ChainKey, ChainState]) -> Plan:
    """What these events would change in the chains whose rows are given."""
    latest: dict[tuple[int, int], Event] = {}
    for event in events:
        if event.key in states:
            place = states[event.key].id, event.id
            latest[place] = _later(latest.get(place), event)
    ids = {event.id for event in latest.values()}
    stored = {(row.chain_id, row.discord_id): row for row in await sources.with_ids(reader, ids)}
    gone = await exclusions.tombstones(reader, ids)
    authors = {event.author for event in latest.values() if isinstance(event, MessageEvent)}
    excluded = await exclusions.relevant(reader, states, authors)
    bodies = await _bodies(reader, [row.seq for place, row in stored.items() if place in latest])

    def allowed(event: MessageEvent) -> bool:
        return not (excluded and excluded.covers(event.key, event.author, event.time, event.asked))

    result = Plan()
    for place, event in latest.items():
        old = stored.get(place)
        if isinstance(event, DeleteEvent):
            result.tombstones += [] if place in gone else [place]
        elif old is None:
            if place in gone and gone[place].version <= event.seen and not gone[place].forgotten:
                result.lifted.append(place)
                del gone[place]
            # An emptied message is kept as a blank, or a stale page of history could bring its text back.
            worth = (event.text or event.revision) and not event.only_known and place not in gone
            if worth and allowed(event):
                result.fresh.append(event)
        elif event.revision < old.revision or (old.channel_id and bodies.get(old.seq) == event.text.encode()):
            continue
        elif event.only_known and not (old.channel_id and old.size):
            # Only a file brought it. An edit takes its old text back, and nobody has agreed to the new.
            if event.revision == old.revision or bodies.get(old.seq) == event.text.encode():
                continue
            result.fresh.append(event._replace(text=""))
        elif old.channel_id or allowed(event):
            result.fresh.append(event)
        if old is not None:
            result.stale.append(old)
    return result


def _later(earlier: Event | None, event: Event) -> Event:
    if isinstance(earlier, DeleteEvent) or earlier is None or isinstance(event, DeleteEvent):
        return earlier if isinstance(earlier, DeleteEvent) else event
    newer = event if event.revision >= earlier.revision else earlier
    return newer._replace(
        only_known=event.only_known and earlier.only_known,
        asked=max(event.asked, earlier.asked),
        seen=max(event.seen, earlier.seen),
        reply_to=event.reply_to or earlier.reply_to,
    )


async def _bodies(reader: Source, seqs: list[int]) -> dict[int, bytes]:
    rows = await reader.having(_TEXTS, texts.c.seq, seqs)
    spoken, _ = split_bodies([reader.cipher.open(body, f"texts {seq}") for seq, body in rows])
    return dict(zip((seq for seq, _ in rows), spoken, strict=True))


async def record(transaction: Transaction, events: Sequence[Event], limits: Limits) -> dict[int, str]:
    """Applies the events. Returns, for each chain that was too full to take one, why."""
    guilds: dict[ChainKey, int | None] = {
        event.key: event.guild for event in events if isinstance(event, MessageEvent) and not event.only_known
    }
    states = await chains.ensure(transaction, guilds)
    if others := {event.key for event in events} - states.keys():
        states |= await chains.named(transaction, others)
    if not states:
        return {}
    changes = await plan(transaction, events, states)
    if changes.stale:
        chain_ids, seqs = {row.chain_id for row in changes.stale}, [row.seq for row in changes.stale]
        await erase(transaction, messages.c.chain_id.in_(chain_ids) & messages.c.seq.in_(seqs))
    if changes.lifted:
        await transaction.run(_LIFT, [{"chain": chain_id, "id": key} for chain_id, key in changes.lifted])
    if changes.tombstones:
        tick = transaction.tick()
        await transaction.insert(
            erasures, [(chain_id, tick, key, True, None) for chain_id, key in changes.tombstones]
        )
    return await _add(transaction, changes.fresh, states, limits) if changes.fresh else {}


async def _add(
    transaction: Transaction, fresh: list[MessageEvent], states: dict[ChainKey, ChainState], limits: Limits
) -> dict[int, str]:
    growth, refusals, rows, bodies = chains.Growth(limits), {}, [], []
    await growth.survey(transaction, {event.guild for event in fresh})
    for event in fresh:
        chain, body = states[event.key], event.text.encode()
        try:
            growth.add(chain, event.guild, bool(body), len(body), event.id)
        except UserError as error:
            refusals[event.chain] = str(error)
            continue
        seq = transaction.tick()
        origin = chain.id, seq, None, event.channel, event.id
        sent = event.author, True, event.time, event.revision
        rows.append((*origin, *sent, int(Kind.CHAT), len(body), event.reply_to, True))
        bodies.append((seq, transaction.cipher.seal(body, f"texts {seq}")))
    await transaction.insert(messages, rows)
    await transaction.insert(texts, bodies)
    await growth.record(transaction)
    return refusals


async def known_ids(database: Database, key: ChainKey, channel: int, first: int, last: int) -> set[int]:
    """The stored messages that the bot read in a channel or thread, with ids in this closed range."""
    if not (state := await chains.state_of(database, key)):
        return set()
    query = select(messages.c.discord_id).where(messages.c.discord_id.between(first, last))
    # A quiet channel's range spans most of what every other has said. SQLite would always scan the chain.
    if not database.is_sqlite or state.messages < _SCANNED or first <= 1:
        query = query.where(messages.c.chain_id == state.id)
    return {found for (found,) in await database.rows(query.where(messages.c.channel_id == channel))}
