"""Which chain a channel speaks from."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from discord.abc import GuildChannel

from bot import audience
from engine.errors import UserError
from engine.keys import DEFAULT, SAMPLE, ChainKey

if TYPE_CHECKING:
    from bot.client import Ravenry


class Choice(NamedTuple):
    keys: list[ChainKey]  # the first that holds text speaks
    bans: Sequence[str]


def choose(bot: Ravenry, home: GuildChannel | None) -> Choice:
    """Permissions change, so the audience rule is checked at each use."""
    if home is None:
        return Choice([DEFAULT, SAMPLE], ())
    preferences = bot.preferences[home.id]
    key, bans = key_of(preferences.use or home.id), preferences.bans
    if key.channel not in (0, home.id):
        source = home.guild.get_channel(key.channel)
        if objection := audience.objection(source, home) if source else "it has been deleted":
            raise UserError(
                f"I can no longer speak from the channel that this one uses, because {objection}. "
                f"Someone with Manage Channels can run {bot.typed_in(home.id)} use here."
            )
        bans = [*bans, *bot.preferences[key.channel].bans]
    return Choice(list(dict.fromkeys([key, DEFAULT, SAMPLE])), bans)


def key_of(use: int | str) -> ChainKey:
    """The chain that a stored `use` names."""
    return ChainKey.of_channel(use) if isinstance(use, int) else ChainKey(use)


def name_of(key: ChainKey, home: GuildChannel | None) -> str:
    """As Markdown."""
    if key.channel:
        return (
            "this channel's own chain"
            if home and key.channel == home.id
            else f"the chain of <#{key.channel}>"
        )
    return "the built-in sample" if key == SAMPLE else f"the installed chain `{key}`"
