"""Registers the slash commands, but only when they have changed."""

import logging
from typing import Any

import discord
from discord.ext import commands

from bot import internals

log = logging.getLogger(__name__)

_COMPARED = (
    *("name", "description", "type", "options", "required", "choices", "value", "autocomplete"),
    *("channel_types", "min_value", "max_value", "min_length", "max_length"),
    *("contexts", "integration_types", "default_member_permissions", "nsfw"),
)


async def sync_commands(bot: commands.AutoShardedBot) -> None:
    wanted = [command.to_dict(bot.tree) for command in bot.tree.get_commands()]
    try:
        if _essence(await internals.registered_commands(bot)) != _essence(wanted):
            await bot.tree.sync()
            log.info("Registered the slash commands.")
    except discord.HTTPException as error:
        log.warning(
            "Discord answered %d, so the slash commands are registered at the next start.", error.status
        )


def _essence(value: Any) -> Any:
    """Discord adds ids and versions, and leaves out what is false or empty."""
    if isinstance(value, list):
        return [_essence(each) for each in value]
    if isinstance(value, dict):
        # No permission at all is "0", and Discord writes as a string what it is sent as a number.
        needed = value.get("default_member_permissions")
        value = value | {"default_member_permissions": needed is not None and str(needed)}
        return {name: _essence(value[name]) for name in _COMPARED if value.get(name)}
    return value
