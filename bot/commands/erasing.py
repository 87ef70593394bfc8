"""Erases on a manager's word, and reports it."""

import discord

from bot.commands.context import Context
from bot.services.audience import chat_channels
from bot.services.preferences import Scope
from engine.keys import ChainKey
from engine.library import Library
from engine.options import Criteria, format_duration
from engine.reports import LINGERING, counted


async def chains_in(library: Library, scope: Scope) -> list[ChainKey]:
    if not isinstance(scope, discord.Guild):
        return [ChainKey.of_channel(scope.id)]
    stored = [each.key for each in await library.chains(scope.id) if each.server]
    return list(dict.fromkeys([*stored, *(ChainKey.of_channel(each.id) for each in chat_channels(scope))]))


def lingering(library: Library) -> str:
    return f"\n-# {LINGERING}" * library.forget.lingering


async def erase(
    ctx: Context, library: Library, scope: Scope, criteria: Criteria, named: ChainKey | None = None
) -> str:
    """Erase from a scope's chains, or from one `named` one. Returns what to answer."""
    count = counted(
        await library.forget.messages([named] if named else await chains_in(library, scope), criteria),
        "message",
    )
    details = {
        f" by <@{criteria.author}>": criteria.author,
        f" of the last {format_duration(criteria.seconds or 1)}": criteria.seconds,
        " from a file": criteria.file,
        " of a speaker": criteria.speaker,
        " with a phrase": criteria.text,
    }
    ctx.audit(scope, f"erased {count}{''.join(text for text, given in details.items() if given)}")
    whose = (
        f"`{named.name}`"
        if named
        else "this server's chains"
        if isinstance(scope, discord.Guild)
        else "this channel's chain"
    )
    return f"Erased {count} from {whose}.{lingering(library)}"
