"""The stand-in as a test sees it."""

import asyncio
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Literal, Self

from aiohttp import web

from tests.standin import payloads
from tests.standin.gateway import GUILD_MESSAGES, Gateway
from tests.standin.inbox import Inbox
from tests.standin.limits import RateLimits
from tests.standin.model import Channel, Guild, Message, User
from tests.standin.rest import Fault, Rest
from tests.standin.snowflakes import TIME_SHIFT
from tests.standin.world import World

UPLOAD_LIMIT = 10 * 2**20


class StandIn:
    def __init__(self, *, shards: int = 1, content_intent: bool = True, rate_limits: bool = False) -> None:
        """`shards` is the count Discord recommends; `content_intent` is the developer portal's switch."""
        self.world = World(shards, content_intent)
        self.world.limits = RateLimits() if rate_limits else None
        self.gateway = Gateway(self.world)
        self._inbox = Inbox()
        self._rest = Rest(self.world, self.gateway, self._inbox)
        self.bot = self.world.bot
        self.admin = self.world.admin
        self.member = self.add_user("member")
        self.sent = self._inbox.messages
        self.commands = self._rest.commands
        self.unknown = self.world.unknown

    async def __aenter__(self) -> Self:
        app = web.Application(middlewares=[self._rest.screen], client_max_size=UPLOAD_LIMIT)
        app.add_routes([*self._rest.routes(), web.get("/{client}/gateway", self.gateway.serve)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.world.address = "{}:{}".format(*self._runner.addresses[0])
        return self

    async def __aexit__(self, *_: object) -> None:
        self.drop_connections(resumable=False)
        await self._runner.cleanup()

    def add_user(self, name: str, *, bot: bool = False) -> User:
        """Someone who is a member of every guild."""
        return self.world.add_user(name, bot)

    def add_guild(self, name: str = "guild") -> Guild:
        """Guilds fall to the shards in turn, starting with shard 0."""
        world = self.world
        guild_id = world.ids.fixture()
        while (guild_id >> TIME_SHIFT) % world.shards != len(world.guilds) % world.shards:
            guild_id = world.ids.fixture()
        guild = Guild(guild_id, name)
        world.guilds.append(guild)
        self.gateway.dispatch(guild, "GUILD_CREATE", payloads.guild(guild, self.bot, self.admin))
        return guild

    def add_channel(self, guild: Guild, name: str = "general", **fields: object) -> Channel:
        """`fields` are Discord's own, such as `type`, `nsfw` or `permission_overwrites`."""
        return self._add(Channel(self.world.ids.fixture(), name, guild, fields=fields), "CHANNEL_CREATE")

    def change_channel(self, channel: Channel, **fields: object) -> None:
        channel.fields |= fields
        self.gateway.dispatch(channel.guild, "CHANNEL_UPDATE", payloads.channel(channel))

    def add_thread(self, parent: Channel, name: str = "thread", *, archived: bool = False) -> Channel:
        return self._add(
            Channel(self.world.ids.fixture(), name, parent.guild, parent, archived), "THREAD_CREATE"
        )

    def remove_channel(self, channel: Channel) -> None:
        """Delete a channel or a thread."""
        channel.guild.channels.remove(channel)
        del self.world.channels[channel.id]
        event = "THREAD_DELETE" if channel.parent else "CHANNEL_DELETE"
        self.gateway.dispatch(channel.guild, event, payloads.channel(channel))

    def remove_guild(self, guild: Guild) -> None:
        """The guild removes the bot."""
        self.world.guilds.remove(guild)
        self.gateway.dispatch(guild, "GUILD_DELETE", {"id": str(guild.id)})

    def add_history(
        self, channel: Channel, messages: Iterable[str | tuple[User, str]], *, at: datetime | None = None
    ) -> None:
        """Add texts, or (author, text) pairs, oldest first, dated now or `at`. No bot is told."""
        ids = self.world.ids
        for message in messages:
            author, text = (self.member, message) if isinstance(message, str) else message
            channel.history.append(ids.at(at) if at else ids.now(), author.id, text)

    async def say(
        self,
        channel: Channel,
        text: str,
        *,
        author: User | None = None,
        attachments: dict[str, bytes] | None = None,
        reply_to: Message | None = None,
    ) -> Message:
        message = self._post(channel, text, author, attachments, reply_to)
        await asyncio.sleep(0)  # A loop of these must let the frames out and the bot's requests in.
        return message

    async def ask(
        self,
        channel: Channel,
        text: str,
        *,
        author: User | None = None,
        attachments: dict[str, bytes] | None = None,
        reply_to: Message | None = None,
        timeout: float = 30,
    ) -> Message:
        """The bot's reply. One that refers to no message answers the channel's oldest open question."""
        question = self._post(channel, text, author, attachments, reply_to)
        try:
            async with asyncio.timeout(timeout):
                return await self._inbox.reply_to(question)
        except TimeoutError:
            raise TimeoutError(f"no reply to {text!r} in {timeout} s") from None

    async def slash(
        self,
        channel: Channel,
        name: str,
        *,
        author: User | None = None,
        timeout: float = 30,
        **options: object,
    ) -> Message:
        """The answer to a subcommand of /markov whose options are strings and whole numbers."""
        question = Message(self.world.ids.now(), channel, author or self.member, name)
        data = payloads.interaction(question, self.bot, self.commands[0]["id"], options)
        self.gateway.dispatch(channel.guild, "INTERACTION_CREATE", data)
        async with asyncio.timeout(timeout):
            return await self._inbox.reply_to(question)

    async def wait_for(
        self, matches: Callable[[Message], object], *, since: Message | None = None, timeout: float = 30
    ) -> Message:
        """The bot's first matching message or edit, from `since` on, even if it has already come."""
        try:
            async with asyncio.timeout(timeout):
                return await self._inbox.first(matches, since.at if since else 0)
        except TimeoutError:
            latest = [message.text for message in self.sent[-3:]]
            raise TimeoutError(f"nothing matched in {timeout} s; the bot last said {latest}") from None

    async def edit(self, channel: Channel, message_id: int, text: str) -> None:
        author = self.world.users[channel.history.get(message_id)[0]]
        self.gateway.publish(Message(message_id, channel, author, text, edited=True))
        await asyncio.sleep(0)

    async def delete(self, channel: Channel, message_id: int) -> None:
        channel.history.delete(message_id)
        await self._announce(channel, "MESSAGE_DELETE", id=str(message_id))

    async def bulk_delete(self, channel: Channel, message_ids: list[int]) -> None:
        for message_id in filter(channel.history.__contains__, message_ids):  # others came from an export
            channel.history.delete(message_id)
        await self._announce(channel, "MESSAGE_DELETE_BULK", ids=[str(each) for each in message_ids])

    def fail(
        self, route: str, status: Literal[403, 429], *, times: float = 1, retry_after: float = 0.05
    ) -> Fault:
        """Refuse the next requests that match a pattern such as "POST /channels/*/messages".

        `times` may be math.inf. The result's `remaining` counts down, and setting it to 0 lifts the fault.
        """
        fault = Fault(route, status, times, retry_after)
        self._rest.faults.append(fault)
        return fault

    def drop_connections(self, *, resumable: bool = True) -> None:
        """Cut every gateway socket. Events meanwhile are replayed on resuming, or else lost."""
        self.gateway.drop_connections(resumable)

    def _add(self, channel: Channel, event: str) -> Channel:
        channel.guild.channels.append(channel)
        self.world.channels[channel.id] = channel
        if not channel.archived:
            self.gateway.dispatch(channel.guild, event, payloads.channel(channel))
        return channel

    def _post(
        self,
        channel: Channel,
        text: str,
        author: User | None,
        attachments: dict[str, bytes] | None,
        reply_to: Message | None,
    ) -> Message:
        earlier = reply_to.id if reply_to else None
        message = Message(
            self.world.ids.now(), channel, author or self.member, text, earlier, files=attachments or {}
        )
        self.gateway.publish(message)
        return message

    async def _announce(self, channel: Channel, event: str, **fields: object) -> None:
        data = {"channel_id": str(channel.id), "guild_id": str(channel.guild.id), **fields}
        self.gateway.dispatch(channel.guild, event, data, GUILD_MESSAGES)
        await asyncio.sleep(0)
