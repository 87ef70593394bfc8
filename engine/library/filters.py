"""Turns a part of a selection into a filter over the index that serves it."""

import numpy as np

from engine.chain.batch import SLOT_SHIFT, place_codes
from engine.chain.rows import EVERYTHING, Filter
from engine.library.loaded import Loaded, Member
from engine.selection import Content, Part
from engine.store import sources
from engine.store.database import Database
from engine.store.sources import StoredFile

_SORTS = int(Content.BOOKS), int(Content.EXPORTS), int(Content.HEARD)


async def filter_for(database: Database, loaded: Loaded, part: Part, listener: int | None) -> Filter:
    """`listener` is the server that will hear it, or None for the operator."""
    if part.is_whole and not part.key.is_installed and loaded.members.keys() <= part.chains:
        return EVERYTHING
    groups, hidden = set[int](), set[int]()
    for key, content, channels in part.scopes:
        if not (member := loaded.members.get(key)):
            continue
        sorts = int(content)
        if listener is not None and key.is_installed and not member.state.is_shared_with(listener):
            sorts &= Content.BOOKS
        groups.update([sort | member.slot << SLOT_SHIFT for sort in _SORTS if sort & sorts])
        if channels is not None:
            hidden.update(
                place_of(file) for file in await files_of(database, member) if file.channel not in channels
            )
    held = loaded.chain.rows.held_groups
    whole = held <= groups or not loaded.members
    return Filter(None if whole else frozenset(groups & held), frozenset(hidden), part.member)


async def files_of(database: Database, member: Member) -> list[StoredFile]:
    if not member.files or member.files[0] != member.state.version:
        version = member.state.version
        async with database.reading() as reader:
            member.files = version, await sources.files(reader, member.state.id)
    return member.files[1]


def place_of(file: StoredFile) -> int:
    return int(place_codes(np.array(file.id)))
