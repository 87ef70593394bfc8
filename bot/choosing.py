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
    key, bans = preferences.use or home.id, preferences.bans
    if isinstance(key, int) and key != home.id:
        source = home.guild.get_channel(key)
        if objection := audience.objection(source, home) if source else "it has been deleted":
            raise UserError(
                f"I can no longer speak from the channel that this one uses, because {objection}. "
                f"Someone with Manage Channels can run {bot.typed_in(home.id)} use here."
            )
        bans = [*bans, *bot.preferences[key].bans]
    return Choice(list(dict.fromkeys([key, DEFAULT, SAMPLE])), bans)


def name_of(key: ChainKey, home: GuildChannel | None) -> str:
    """As Markdown."""
    if isinstance(key, int):
        return "this channel's own chain" if home and key == home.id else f"the chain of <#{key}>"
    return "the built-in sample" if key == SAMPLE else f"the installed chain `{key}`"
