"""A server's audit log: who trained, erased, banned or changed what."""

import logging

import discord
from discord.abc import GuildChannel

from bot.services.audience import Audience
from bot.services.failures import NETWORK_ERRORS
from bot.services.jobs import Jobs
from bot.services.preferences import PreferenceBook, Scope

log = logging.getLogger(__name__)


class AuditLog:
    def __init__(self, preferences: PreferenceBook, jobs: Jobs) -> None:
        self._preferences, self._jobs = preferences, jobs

    def record(self, user: int, scope: Scope, action: str, *channels: GuildChannel) -> None:
        """`action` holds nobody's words.

        Each {} in it is one of the channels, named only to those who see it.
        """
        guild = scope if isinstance(scope, discord.Guild) else scope.guild
        target = guild.get_channel(self._preferences.of(guild).log)
        if isinstance(target, discord.TextChannel) and target.permissions_for(guild.me).send_messages:
            audience = Audience(guild)

            def name(channel: GuildChannel) -> str:
                return "a private channel" if audience.objection(channel, target) else channel.mention

            where = "for the whole server" if isinstance(scope, discord.Guild) else f"in {name(scope)}"
            self._jobs.spawn(_post(target, f"<@{user}> {action.format(*map(name, channels))}, {where}."))


async def _post(channel: discord.TextChannel, text: str) -> None:
    try:
        await channel.send(text, suppress_embeds=True)
    except NETWORK_ERRORS:
        log.warning("An entry for the audit log in channel %d was not posted.", channel.id)
