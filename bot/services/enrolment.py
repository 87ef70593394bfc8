"""Starts and stops learning, for a channel or for all of a server's open ones."""

from contextlib import suppress

import discord
from discord.abc import GuildChannel

from bot.markdown import channel_list
from bot.services.audience import Audience, chat_channels
from bot.services.coverage import Coverage, Survey
from bot.services.failures import NETWORK_ERRORS
from bot.services.history.catch_up import CatchUp
from bot.services.preferences import PreferenceBook
from engine.errors import UserError
from engine.library import UNSET, Library


def describe(survey: Survey) -> list[str]:
    """What `all` covers and leaves out, as lines of Markdown."""
    lines = [f"Covered: {channel_list(survey.covered, 35)}"]
    return lines + [
        f"Left out, {reason}: {channel_list(channels, 8)}" for reason, channels in survey.left_out.items()
    ]


class Enrolment:
    def __init__(
        self, library: Library, preferences: PreferenceBook, coverage: Coverage, catch_up: CatchUp
    ) -> None:
        self._library, self._preferences, self._coverage, self._catch_up = (
            library,
            preferences,
            coverage,
            catch_up,
        )

    async def start(self, home: GuildChannel, since: int) -> None:
        if not self._preferences.own(home).get("learning_since"):
            # Makes the chain, so that a delete is remembered even if it comes before its message.
            await self._library.learner.begin_history(home.id, home.guild.id)
            await self._preferences.change(
                home, learning_since=self._coverage.since(home) or since, has_read=True
            )
            self._catch_up.start_fresh(home.id)

    def survey(self, guild: discord.Guild, role: int | None) -> Survey:
        """What `all` would cover if this role, or else the one named before, counted as everyone."""
        role = self._preferences.of(guild).everyone if role is None else role * (role != guild.id)
        survey = self._coverage.survey(guild, role)
        if not survey.covered:
            reasons = "; ".join(f"{len(channels)}: {reason}" for reason, channels in survey.left_out.items())
            raise UserError(
                f"No channel is open to everyone and to me ({reasons}). If members need a role to see the "
                "server, "
                "name it: role=@Member."
            )
        return survey

    async def enrol(self, guild: discord.Guild, role: int | None, survey: Survey, since: int = 0) -> None:
        """Note that the covered channels are read and, from the message `since`, learned from."""
        before = self._preferences.of(guild)
        for channel in survey.covered if since else ():
            if not self._coverage.since(channel):
                await self._library.learner.begin_history(channel.id, guild.id)
                self._catch_up.start_fresh(channel.id)
        await self._preferences.change_channels(survey.covered, has_read=True)
        everyone = before.everyone if role is None else role * (role != guild.id)
        await self._preferences.change(
            guild, everyone=everyone, learning_since=before.learning_since or since
        )

    async def stop_all(self, guild: discord.Guild) -> None:
        """A channel's own `learn off` stays."""
        learning = [
            each for each in chat_channels(guild) if self._preferences.own(each).get("learning_since")
        ]
        await self._preferences.change(guild, learning_since=0, noticed=False)
        await self._preferences.change_channels(learning, learning_since=UNSET)

    async def tell_members(
        self, told: GuildChannel | None, guild: discord.Guild, survey: Survey, notice: str
    ) -> None:
        """Post the notice once, unless members can already see it in the channel that was `told`."""
        chosen = self._preferences.of(guild)
        if chosen.noticed:
            return
        if not (told and Audience(guild).is_open(told, chosen.everyone)):
            places = [each for each in survey.covered if isinstance(each, discord.TextChannel)]
            places = [each for each in places if each.permissions_for(guild.me).send_messages]
            if not places:
                return
            with suppress(*NETWORK_ERRORS):
                await min(places, key=lambda each: (each != guild.system_channel, each.position)).send(notice)
        await self._preferences.change(guild, noticed=True)
