"""Whether everyone who can see one channel could read another, whichever roles they hold. Pure functions."""

from functools import lru_cache
from typing import NamedTuple

import discord

VIEW, HISTORY, CONNECT = (
    discord.Permissions(**{name: True}).value for name in ("view_channel", "read_message_history", "connect")
)
READING = VIEW | HISTORY | CONNECT

Overwrites = tuple[tuple[int, int, int], ...]  # each one's target, and what it allows and denies
_Sides = tuple[int, int]


class Roles(NamedTuple):
    """A server's reading permissions. Administrators' roles are left out, as they can read everything."""

    everyone: int
    others: tuple[tuple[int, int], ...]  # each role's id and permissions


class Access(NamedTuple):
    """What a channel asks of those who see or read it."""

    needed: int
    everyone: _Sides = (0, 0)
    roles: Overwrites = ()
    members: Overwrites = ()


class Outsider(NamedTuple):
    """Somebody who may exist, and who would hear what they cannot read."""

    roles: tuple[int, ...]
    member: int = 0


ANYWHERE = Access(0)  # a listener that every member sees


@lru_cache(maxsize=4096)
def outsider(server: Roles, source: Access, listener: Access, held: int = 0) -> Outsider | None:
    """One with the fewest roles, if there is any. With `held`, only holders of that role count."""
    channels = source, listener
    by_role = [{target: sides for target, *sides in channel.roles} for channel in channels]
    by_member = [{target: sides for target, *sides in channel.members} for channel in channels]
    # All that a set of roles comes to is the union of what each grants, and allows and denies in each
    # channel.
    effects = {
        role: (granted, *(side for rules in by_role for side in rules.get(role, (0, 0))))
        for role, granted in server.others
    }
    start = effects.get(held, (0,) * 5)
    reached: dict[tuple[int, ...], tuple[int, ...]] = {
        (start[0] | server.everyone, *start[1:]): (held,) if held else ()
    }
    distinct, queue = {effect: role for role, effect in effects.items()}, list(reached)
    for state in queue:
        for member in (0, *by_member[0], *by_member[1]):
            reads, sees = (
                _passes(channel, state[0], state[1 + 2 * at : 3 + 2 * at], by_member[at].get(member, (0, 0)))
                for at, channel in enumerate(channels)
            )
            if sees and not reads:
                return Outsider(reached[state], member)
        for effect, role in distinct.items():
            if (joined := tuple(map(int.__or__, state, effect, strict=True))) not in reached:
                reached[joined] = (*reached[state], role)
                queue.append(joined)
    return None


def _passes(channel: Access, granted: int, *overwrites: tuple[int, ...] | list[int]) -> bool:
    for allow, deny in (channel.everyone, *overwrites):
        granted = granted & ~deny | allow
    return granted & channel.needed == channel.needed
