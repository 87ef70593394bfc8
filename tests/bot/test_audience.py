"""The audience rule, against discord.py's own `permissions_for` for every member who could exist."""

import itertools
import random
from unittest.mock import Mock

import discord
import pytest
from discord.state import ConnectionState

from bot.services.audience import Audience, can_read

GUILD, OWNER, BOT, NAMED, STRANGER = 1, 2, 3, 4, 5
ROLES = 10, 11, 12
BITS = [
    discord.Permissions(**{name: True}).value for name in ("view_channel", "read_message_history", "connect")
]


def member(guild, number, roles):
    user = {"id": number, "username": "x", "discriminator": "0", "avatar": None}
    return discord.Member(data={"user": user, "roles": roles, "flags": 0}, guild=guild, state=guild._state)


def random_guild(rng):
    def some(chance):
        return sum(bit for bit in BITS if rng.random() < chance)

    def channel(number):
        rules = []
        for target in (GUILD, *ROLES, NAMED):
            if rng.random() < 0.35:
                deny = some(0.3)
                rules.append(
                    {"id": target, "type": int(target == NAMED), "allow": some(0.5) & ~deny, "deny": deny}
                )
        rules.append({"id": BOT, "type": 1, "allow": sum(BITS), "deny": 0})
        voice = {"type": rng.choice([0, 0, 2]), "bitrate": 1, "user_limit": 0}
        return {"id": number, "name": "x", "position": 0, "permission_overwrites": rules, **voice}

    roles = [
        {"id": role, "name": "x", "permissions": some(0.8 if role == GUILD else 0.3)}
        for role in (GUILD, *ROLES)
    ]
    state = ConnectionState(
        dispatch=Mock(), handlers={}, hooks={}, http=Mock(), intents=discord.Intents.default()
    )
    state.user = Mock(id=BOT)
    data = {"id": GUILD, "owner_id": OWNER, "roles": roles, "channels": [channel(20), channel(21)]}
    guild = discord.Guild(data=data, state=state)
    guild._add_member(member(guild, BOT, []))
    return guild


@pytest.mark.parametrize("seed", range(4))
def test_a_source_speaks_exactly_where_every_viewer_could_read_it(seed):
    rng, verdicts = random.Random(seed), []
    for _ in range(150):
        guild = random_guild(rng)
        held = [list(roles) for count in range(4) for roles in itertools.combinations(ROLES, count)]
        people = [member(guild, number, roles) for number in (NAMED, STRANGER) for roles in held]
        for source, listener in itertools.product(guild.channels, repeat=2):
            granted = [(listener.permissions_for(each), each) for each in people]
            # A voice channel's chat is seen only by those who may connect.
            is_text = isinstance(listener, discord.TextChannel)
            viewers = [
                each for rights, each in granted if rights.view_channel and (is_text or rights.connect)
            ]
            verdicts.append(all(can_read(source, each) for each in viewers))
            assert (Audience(guild).objection(source, listener) is None) == verdicts[-1]
    assert 0.15 < sum(verdicts) / len(verdicts) < 0.85
