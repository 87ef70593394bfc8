"""Who may hear what."""

import discord
from discord.abc import GuildChannel


def home_of(place: object) -> GuildChannel | None:
    """The channel whose chain and settings a channel or thread uses. A direct message has none."""
    if isinstance(place, discord.Thread):
        return place.parent
    return place if isinstance(place, GuildChannel) else None


def is_known(place: object) -> bool:
    """Whether its audience and its settings are known, as those of an uncached channel are not."""
    return isinstance(place, discord.DMChannel) or home_of(place) is not None


def is_private_thread(place: object) -> bool:
    return isinstance(place, discord.Thread) and place.is_private()


def _needed(channel: GuildChannel) -> discord.Permissions:
    """To read its messages. A voice channel's chat is only for those who may connect."""
    vocal = isinstance(channel, discord.VoiceChannel | discord.StageChannel)
    return discord.Permissions(view_channel=True, read_message_history=True, connect=vocal)


def can_read(channel: GuildChannel, who: discord.Member | discord.Role) -> bool:
    return channel.permissions_for(who) >= _needed(channel)


def is_public(channel: GuildChannel) -> bool:
    """Whether every member of the server can read it."""
    denied = any(deny for _, deny in _reading_rules(channel).values())
    return not denied and can_read(channel, channel.guild.default_role)


def objection(source: GuildChannel, listener: GuildChannel) -> str | None:
    """Why the listener must not speak from the source's chain, if it must not."""
    if _age_restricted(source) and not _age_restricted(listener):
        return "it is age-restricted and this channel is not"
    if is_public(source):
        return None
    # Discord hides a channel's real permissions from a bot that cannot view it.
    if not all(channel.permissions_for(channel.guild.me).view_channel for channel in (source, listener)):
        return "it is not open to everyone, and I need View Channel in both to compare who can read them"
    more_needed = _needed(source) & ~_needed(listener) & ~source.guild.default_role.permissions
    if more_needed.value or _reading_rules(source) != _reading_rules(listener):
        return "it is not open to everyone, and its viewing permissions differ from this channel's"
    return None


def _age_restricted(channel: GuildChannel) -> bool:
    return bool(getattr(channel, "nsfw", False))


def _reading_rules(channel: GuildChannel) -> dict[int, tuple[int, ...]]:
    """By role or member, the reading permissions that the channel allows and denies."""
    rules = {
        target.id: tuple(side.value & _needed(channel).value for side in overwrite.pair())
        for target, overwrite in channel.overwrites.items()
    }
    return {target: rule for target, rule in rules.items() if any(rule)}
