"""Hears every message, edit and delete."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

import discord
from discord.abc import GuildChannel
from discord.ext import commands

from bot.cogs.conversation import Conversation
from bot.internals import Post
from bot.recent import Recent
from bot.services import audience
from bot.services.history.catch_up import CatchUp
from bot.services.history.job import job_key
from bot.services.intake import Intake
from bot.services.jobs import Job, Jobs, persistently
from bot.services.preferences import PreferenceBook
from bot.services.transcript import Transcript, linked
from engine.library import DeleteEvent, MessageEvent


class Listener(commands.Cog):
    def __init__(
        self,
        client: discord.Client,
        intake: Intake,
        catch_up: CatchUp,
        jobs: Jobs,
        conversation: Conversation,
        preferences: PreferenceBook,
    ) -> None:
        self._client, self._intake, self._catch_up, self._jobs = client, intake, catch_up, jobs
        self._conversation, self._transcript, self._preferences = conversation, Transcript(), preferences
        self._archived: Recent[int, object] = Recent(1000)  # threads, which discord.py does not keep

    @commands.Cog.listener()
    async def on_message(self, message: discord.Message) -> None:
        post, place, home = Post.of(message), message.channel, audience.home_of(message.channel)
        if self._jobs.stopping or not (post.is_speech and audience.is_known(place)):
            return
        if not self._intake.is_command(home, post.content):
            learns = home and self._intake.learns(home, post.id) and not audience.is_private_thread(place)
            earlier = self._transcript.before(post)
            self._transcript.add(post)
            event = self._intake.event(home, linked(post, earlier)) if home and learns else None
            await self._conversation.hear(message, home, earlier, partial(self._learn, event))
            if home and learns and not self._preferences.of(home).has_read:
                await persistently(partial(self._preferences.change, home, has_read=True))

    def _learn(self, event: MessageEvent | None) -> None:
        if event and event.text:
            self._intake.submit(event)
            self._catch_up.note(event.chain, event.id)

    @commands.Cog.listener()
    async def on_raw_message_edit(self, event: discord.RawMessageUpdateEvent) -> None:
        post = Post.of(event.message)
        if post.edited:
            self._transcript.drop(post.channel, [post.id])
        # Pins and link previews come as edits too.
        if post.edited and post.is_speech and (home := await self._feeds(event.guild_id, event.channel_id)):
            # A history job may hold an older page, with this message as it was.
            reading = Job.HISTORY in self._jobs.running(home.id) or (
                self._preferences.of(home).has_read
                and self._jobs.running(job_key(home.guild))
                and self._intake.coverage.is_covered(home)
            )
            may_add = self._intake.learns(home, post.id) or reading
            self._intake.submit(self._intake.event(home, post, only_known=not may_add))

    @commands.Cog.listener()
    async def on_raw_message_delete(self, event: discord.RawMessageDeleteEvent) -> None:
        await self._delete(event.guild_id, event.channel_id, [event.message_id])

    @commands.Cog.listener()
    async def on_raw_bulk_message_delete(self, event: discord.RawBulkMessageDeleteEvent) -> None:
        await self._delete(event.guild_id, event.channel_id, event.message_ids)

    async def _delete(self, guild: int | None, channel: int, messages: Collection[int]) -> None:
        self._transcript.drop(channel, messages)
        # Learning or not: the operator may have imported the channel's export.
        if home := await self._feeds(guild, channel):
            for message in messages:
                self._intake.submit(DeleteEvent(home.id, message))

    async def _feeds(self, guild_id: int | None, channel: int) -> GuildChannel | None:
        """The channel whose chain may hold a place's messages."""
        guild = self._client.get_guild(guild_id or 0)
        if guild is None:
            return None
        place = guild.get_channel_or_thread(channel) or self._archived.get(channel)
        if place is None:
            with suppress(discord.Forbidden, discord.NotFound):
                place = self._archived[channel] = await persistently(lambda: guild.fetch_channel(channel))
        return None if audience.is_private_thread(place) else audience.home_of(place)
