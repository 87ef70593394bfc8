"""Which messages a channel speaks from. Permissions change, so the audience rule is checked at each use."""

import re
from collections.abc import Sequence
from enum import StrEnum, auto
from functools import lru_cache
from typing import Any, NamedTuple

from discord.abc import GuildChannel

from bot.services.audience import Audience, chat_channels
from bot.services.preferences import PreferenceBook, Use
from bot.services.prefixes import Prefixes
from engine.chain.bans import BanList
from engine.errors import UserError
from engine.keys import DEFAULT, SAMPLE, ChainKey
from engine.library import AsyncVoice, Library, Listener
from engine.options import bare, parse_blend
from engine.selection import Content, Part, Scope, Selection

_MENTION = re.compile(r"<(#|@!?)(\d{1,19})>")
# The same words for an opt-out as for silence, so that nobody's choice is made public.
NOTHING_OF_MEMBER = "I have learned nothing from that member here."
_FALLBACKS = [Selection.of(DEFAULT), Selection.of(SAMPLE)]


class Kind(StrEnum):
    """Of a source. The names are stored."""

    HERE = auto()
    SERVER = auto()
    CHANNEL = auto()
    CHAIN = auto()
    MEMBER = auto()


class Source(NamedTuple):
    kind: Kind
    which: Any = None  # a channel's or member's id, or a chain's key
    weight: float = 1.0


class Choice(NamedTuple):
    selections: list[Selection]  # the first that holds text speaks
    bans: BanList
    hidden: str | None = None  # why the channel's own messages are silent, as Markdown


def sources_of(use: Use) -> list[Source]:
    """What a stored `use` names."""
    if isinstance(use, list):
        return [Source(Kind(kind), which, weight) for kind, which, weight in use]
    return [Source(Kind.HERE if use is None else Kind.CHANNEL if isinstance(use, int) else Kind.CHAIN, use)]


def name_of(sources: Sequence[Source]) -> str:
    """What to call them, as Markdown."""
    if len(sources) > 1:
        return "a blend of " + ", ".join(f"{name_of([each])} ({each.weight:g})" for each in sources)
    kind, which, _ = sources[0]
    if kind is Kind.CHAIN and which != SAMPLE:
        return (
            f"{'the installed' if ChainKey(which).is_installed else 'this server’s'} chain "
            f"`{ChainKey(which).name}`"
        )
    return {
        Kind.HERE: "this channel's own chain",
        Kind.SERVER: "every channel that this one's readers can read",
        Kind.CHANNEL: f"the chain of <#{which}>",
        Kind.MEMBER: f"<@{which}>",
        Kind.CHAIN: "the built-in sample",
    }[kind]


class Voices:
    def __init__(self, library: Library, preferences: PreferenceBook, prefixes: Prefixes) -> None:
        self._library, self._preferences, self._prefixes = library, preferences, prefixes

    async def named_chains(self, server: int) -> dict[str, ChainKey]:
        """Those that a server can name. Its own name wins over an installed one."""
        keys = [each.key for each in await self._library.chains(server) if each.key.name]
        installed = {name: key for key in keys if key.is_installed for name in (key.name, f"installed/{key}")}
        return installed | {key.name: key for key in keys if not key.is_installed}

    async def parse(self, text: str, server: int) -> list[Source]:
        """The sources in a typed list such as `a:3,#general:1`."""
        return [await self._source(name, weight, server) for name, weight in parse_blend(text)]

    async def _source(self, name: str, weight: float, server: int) -> Source:
        if mention := _MENTION.fullmatch(name):
            return Source(Kind.CHANNEL if mention[1] == "#" else Kind.MEMBER, int(mention[2]), weight)
        if bare(name) in (Kind.HERE, Kind.SERVER):
            return Source(Kind(bare(name)), None, weight)
        chains = await self.named_chains(server)
        if key := chains.get(name.casefold()):
            return Source(Kind.CHAIN, key, weight)
        names = [each for each in chains if "/" not in each]
        choices = ", ".join(["here", "server", "a #channel picked from Discord's list", *names[:20]])
        raise UserError(f"No chain named “{name[:40]}” is installed. The choices are: {choices}.")

    def choose(self, home: GuildChannel | None, sources: Sequence[Source] = (), member: int = 0) -> Choice:
        """What speaks in a channel now: the sources of one request, or else the channel's own choice."""
        if home is None:
            if member or any(each.kind is not Kind.CHAIN for each in sources):
                raise UserError("In a direct message, I can speak only from installed chains.")
            parts = tuple(Part((Scope(ChainKey(each.which)),), weight=each.weight) for each in sources)
            return Choice([Selection(parts)] if parts else _FALLBACKS, self._preferences.of(None).ban_list)
        chosen, audience = self._preferences.of(home), Audience(home.guild)
        usual = sources_of(chosen.use)
        try:
            resolve = _Resolver(home, audience, usual)
            wanted = [Source(Kind.MEMBER, member)] if member and not sources else sources or usual
            parts = tuple(resolve(each, member) for each in wanted)
        except _Objection as objection:
            if sources:
                raise UserError(f"I cannot speak from that channel here, because {objection}.") from None
            raise UserError(
                f"I can no longer speak from the channel that this one uses, because {objection}. "
                f"Someone with Manage Channels can run {self._prefixes.typed(home)} use here."
            ) from None
        if any(part.member for part in parts) and not chosen.imitation:
            raise UserError("Imitating members is switched off here.")
        borrowed = {key.channel for part in parts for key in part.chains} - {0, home.id}
        lists = [own.ban_list for each in borrowed if (own := self._preferences[each]).has_own_bans(chosen)]
        fallbacks = [] if sources or any(part.member for part in parts) else _FALLBACKS
        selections = [first := Selection(parts), *(each for each in fallbacks if each != first)]
        return Choice(selections, chosen.ban_list.union(*lists) if lists else chosen.ban_list, resolve.hidden)

    async def open(
        self, choice: Choice, home: GuildChannel | None, server: int, speaker: str = ""
    ) -> AsyncVoice:
        members = {part.member for part in choice.selections[0].parts} - {0}
        if members and (await self._library.forget.choices_of(*members)).not_imitated:
            raise UserError(NOTHING_OF_MEMBER)
        selections = [each.narrowed(speaker=speaker) if speaker else each for each in choice.selections]
        listener = Listener(server, self._preferences.of(home).imitation)
        return self._library.voice(*selections, bans=choice.bans, listener=listener)


@lru_cache(maxsize=1024)
def _server_part(own: Scope, others: tuple[int, ...], server: int, member: int, weight: float) -> Part:
    return Part((own, *(Scope(ChainKey.of_channel(each)) for each in others)), server, member, weight=weight)


class _Objection(Exception):
    pass


class _Resolver:
    """Turns a source into the messages that one channel may hear of it."""

    def __init__(self, home: GuildChannel, audience: Audience, usual: list[Source]) -> None:
        self._home, self._audience, self._usual = home, audience, usual
        self.hidden = audience.hidden_history(home)

    def __call__(self, source: Source, member: int = 0) -> Part:
        kind, which, weight = source
        home, guild = self._home, self._home.guild
        own = Scope(ChainKey.of_channel(home.id), Content.FILES if self.hidden else Content.ALL)
        if kind is Kind.MEMBER:
            return self._member(which, weight, own)
        if kind is Kind.SERVER:
            return _server_part(own, tuple(self._audible()), guild.id, member, weight)
        if kind is Kind.CHAIN:
            # Chat in a server's named chain keeps the audience of the channel where it was uploaded.
            uploads = None if ChainKey(which).is_installed else frozenset([home.id, *self._audible()])
            return Part((Scope(ChainKey(which), channels=uploads),), 0, member, weight=weight)
        if kind is Kind.HERE or which == home.id:
            return Part((own,), 0, member, weight=weight)
        channel = guild.get_channel(which)
        if (
            objection := self._audience.objection(channel, home)
            if channel
            else "it is not in this server any more"
        ):
            raise _Objection(objection)
        return Part((Scope(ChainKey.of_channel(which)),), 0, member, weight=weight)

    def _member(self, member: int, weight: float, own: Scope) -> Part:
        """Their messages in this channel, and in the channels that it speaks from."""
        parts = [self(each) for each in self._usual if each.kind in (Kind.SERVER, Kind.CHANNEL)]
        scopes = tuple(dict.fromkeys([own, *(scope for part in parts for scope in part.scopes)]))
        return Part(scopes, self._home.guild.id if len(scopes) > 1 else 0, member, weight=weight)

    def _audible(self) -> list[int]:
        others = (each for each in chat_channels(self._home.guild) if each.id != self._home.id)
        return [each.id for each in others if not self._audience.objection(each, self._home)]
