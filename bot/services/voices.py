"""Which messages a channel speaks from."""

from collections.abc import Sequence
from typing import NamedTuple

from discord.abc import GuildChannel

from bot.services import audience
from bot.services.preferences import PreferenceBook
from bot.services.prefixes import Prefixes
from engine.errors import UserError
from engine.keys import DEFAULT, SAMPLE, ChainKey
from engine.library import AsyncVoice, Library
from engine.selection import Selection


class Choice(NamedTuple):
    selections: list[Selection]  # the first that holds text speaks
    bans: Sequence[str]


class Voices:
    def __init__(self, library: Library, preferences: PreferenceBook, prefixes: Prefixes) -> None:
        self._library, self._preferences, self._prefixes = library, preferences, prefixes

    def choose(self, home: GuildChannel | None) -> Choice:
        """What speaks in a channel now. Permissions change, so the audience rule is checked at each use."""
        if home is None:
            return Choice([Selection.of(DEFAULT), Selection.of(SAMPLE)], ())
        preferences = self._preferences.of(home)
        key, bans = key_of(preferences.use or home.id), preferences.bans
        if key.channel not in (0, home.id):
            source = home.guild.get_channel(key.channel)
            if objection := audience.objection(source, home) if source else "it has been deleted":
                raise UserError(
                    f"I can no longer speak from the channel that this one uses, because {objection}. "
                    f"Someone with Manage Channels can run {self._prefixes.typed(home)} use here."
                )
            bans = [*bans, *self._preferences.of(source).bans]
        return Choice([Selection.of(each) for each in dict.fromkeys([key, DEFAULT, SAMPLE])], bans)

    def open(self, choice: Choice, server: int) -> AsyncVoice:
        return self._library.voice(*choice.selections, bans=choice.bans, listener=server)


def key_of(use: int | str) -> ChainKey:
    """The chain that a stored `use` names."""
    return ChainKey.of_channel(use) if isinstance(use, int) else ChainKey(use)


def name_of(key: ChainKey, home: GuildChannel | None) -> str:
    """What to call a chain, as Markdown."""
    if home and key.channel == home.id:
        return "this channel's own chain"
    if key.channel:
        return f"the chain of <#{key.channel}>"
    return "the built-in sample" if key == SAMPLE else f"the installed chain `{key}`"
