"""Who may hear what."""

import discord
from discord.abc import GuildChannel

from bot import internals
from bot.services.permissions import ANYWHERE, HISTORY, READING, VIEW, Access, Outsider, Roles, outsider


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


def _needed(channel: GuildChannel) -> int:
    """To read its messages. A voice channel's chat is only for those who may connect."""
    return READING if isinstance(channel, discord.VoiceChannel | discord.StageChannel) else VIEW | HISTORY


def can_read(channel: GuildChannel, who: discord.Member | discord.Role) -> bool:
    return channel.permissions_for(who).value & _needed(channel) == _needed(channel)


def can_post(place: GuildChannel | discord.Thread, granted: discord.Permissions) -> bool:
    """Asked before posting, because Discord bans an address that it often has to refuse."""
    if isinstance(place, discord.Thread):
        return granted.send_messages_in_threads and (granted.manage_threads or not place.locked)
    return granted.send_messages


def chat_channels(guild: discord.Guild) -> list[GuildChannel]:
    return [channel for channel in guild.channels if not isinstance(channel, discord.CategoryChannel)]


def is_age_restricted(channel: GuildChannel) -> bool:
    return bool(getattr(channel, "nsfw", False))


class Audience:
    """A server's permissions at one moment. They change, so make one for each use."""

    def __init__(self, guild: discord.Guild) -> None:
        self._guild, self._bot = guild, guild.me and guild.me.id
        everyone, others = 0, []
        for role in guild.roles:
            granted = role.permissions
            if role.id == guild.id:
                everyone = -1 if granted.administrator else granted.value & READING
            elif not (granted.administrator or (role.tags and role.tags.bot_id == self._bot)):
                others.append((role.id, granted.value & READING))
        self._roles = Roles(everyone, tuple(others))
        self._everyone_reads = everyone & READING == READING

    def is_public(self, channel: GuildChannel, role: int = 0) -> bool:
        """Whether every member can read it or, with a role, every holder of that."""
        if self._everyone_reads and not any(deny & READING for *_, deny in internals.overwrites(channel)):
            return True
        return not self._outsider(self._access(channel, _needed(channel)), ANYWHERE, role)

    def is_open(self, channel: GuildChannel, role: int = 0) -> bool:
        """Whether `all` covers it."""
        return not is_age_restricted(channel) and self.is_public(channel, role)

    def objection(self, source: GuildChannel, listener: GuildChannel) -> str | None:
        """Why the listener must not hear the source's messages, if it must not."""
        if is_age_restricted(source) and not is_age_restricted(listener):
            return "it is age-restricted and this channel is not"
        if self.is_public(source):
            return None
        # Discord hides a channel's real permissions from a bot that cannot view it.
        if not all(
            self._bot and each.permissions_for(self._guild.me).view_channel for each in (source, listener)
        ):
            return "it is not open to everyone, and I need View Channel in both to compare who can read them"
        if self._listening_outsider(source, listener):
            return "it is not open to everyone, and some who can see this channel cannot read it"
        return None

    def hidden_history(self, channel: GuildChannel) -> str | None:
        """Why a channel's own messages must not speak in it, as Markdown; if they must not."""
        if not self.objection(channel, channel):
            return None
        if not (found := self._listening_outsider(channel, channel)):
            return "I need View Channel here, to tell who can read it"
        roles = " with ".join(f"<@&{role}>" for role in found.roles) or "the everyone role"
        who = f"the overwrite for <@{found.member}>" if found.member else roles
        return f"{who} can see this channel without Read Message History"

    def _listening_outsider(self, source: GuildChannel, listener: GuildChannel) -> Outsider | None:
        return self._outsider(
            self._access(source, _needed(source)), self._access(listener, _needed(listener) & ~HISTORY)
        )

    def _outsider(self, source: Access, listener: Access, role: int = 0) -> Outsider | None:
        if self._roles.everyone < 0:
            return None
        return outsider(self._roles, source, listener, role)

    def _access(self, channel: GuildChannel, needed: int) -> Access:
        everyone, roles, members = (0, 0), list[tuple[int, int, int]](), list[tuple[int, int, int]]()
        for target, is_role, allow, deny in internals.overwrites(channel):
            if target == self._guild.id:
                everyone = allow & needed, deny & needed
            elif (allow | deny) & needed and target not in (self._bot, self._guild.owner_id):
                (roles if is_role else members).append((target, allow & needed, deny & needed))
        return Access(needed, everyone, tuple(roles), tuple(members))
