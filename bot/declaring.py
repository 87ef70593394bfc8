"""How a command is declared, once, for both prefix and slash.

A callback's docstring is its help, and the first line its summary. After a prefix, its positional
parameter takes the loose words, and its keyword-only ones are typed as name=value.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import discord
from discord import app_commands
from discord.ext import commands

from bot import audience
from bot.choosing import choose
from engine.errors import UserError
from engine.options import MAX_K
from engine.selection import Selection

if TYPE_CHECKING:
    pass

Command = commands.HybridCommand[Any, ..., Any]
Choices = list[app_commands.Choice[str]]

k_choices = app_commands.choices(
    k=[app_commands.Choice(name=k, value=k) for k in ("auto", *map(str, range(1, MAX_K + 1)))]
)


def command(
    usage: str = "", /, *, manage: bool = False, personal: bool = False, **options: str
) -> Callable[[Any], Command]:
    """`manage` needs Manage Channels. A `personal` slash command is answered in private.

    `usage` shows what follows the name, and `options` describe the parameters.
    """

    def declare(callback: Any) -> Command:
        traits = {"manage": manage, "personal": personal}
        return commands.hybrid_command(usage=usage, extras=traits)(app_commands.describe(**options)(callback))

    return declare


def typed_name(declared: Command) -> str:
    """What calls a mounted command after the prefix."""
    assert declared.app_command
    return declared.app_command.qualified_name.removeprefix("markov ")


def offer(values: list[str]) -> Choices:
    return [app_commands.Choice(name=value, value=value) for value in values if 0 < len(value) <= 100][:25]


async def complete_word(interaction: discord.Interaction[Any], typed: str) -> Choices:
    """Finishes the last word from the chain that speaks there."""
    before, space, last = typed.rpartition(" ")
    with suppress(UserError):
        bot = interaction.client
        keys, bans = choose(bot, audience.home_of(interaction.channel))
        voice = bot.library.voice(
            *map(Selection.of, keys), bans=bans, listener=interaction.guild_id or interaction.user.id
        )
        return offer([before + space + word for word in await voice.complete(last)])
    return []
