"""The websocket side: sessions, shards, events and resuming."""

import asyncio
import secrets
from collections import deque
from contextlib import suppress

from aiohttp import WSMsgType, web
from msgspec import json

from tests.standin import payloads
from tests.standin.model import Guild, Json, Message
from tests.standin.snowflakes import TIME_SHIFT
from tests.standin.world import TOKEN, World

HEARTBEAT, IDENTIFY, PRESENCE, RESUME, INVALID_SESSION, HELLO, HEARTBEAT_ACK = 1, 2, 3, 6, 9, 10, 11
MEMBERS, PRESENCES, GUILD_MESSAGES, MESSAGE_CONTENT = 1 << 1, 1 << 8, 1 << 9, 1 << 15
BAD_TOKEN, BAD_SHARD, DISALLOWED_INTENTS = 4004, 4010, 4014


class Connection:
    """One socket. Frames are queued, so that a slow bot holds up neither the test nor another bot."""

    def __init__(self, request: web.Request) -> None:
        self.client = request.match_info["client"]
        self.transport = request.transport
        self.socket = web.WebSocketResponse(compress=False)
        self.outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self.session: Session | None = None

    def send(self, op: int, data: object = None) -> None:
        self.outbox.put_nowait(json.encode({"op": op, "d": data}))

    async def write(self) -> None:
        with suppress(ConnectionError):
            while True:
                await self.socket.send_frame(await self.outbox.get(), WSMsgType.TEXT)


class Session:
    """One shard of one process. It outlives its connection, keeping what a resume would need."""

    def __init__(self, connection: Connection, shard: list[int], intents: int) -> None:
        self.id = secrets.token_hex(16)
        self.client = connection.client
        self.outbox: asyncio.Queue[bytes] | None = connection.outbox
        self.shard, self.shard_count = shard
        self.intents = intents
        self.sequence = 0
        self.unconfirmed: deque[bytes] = deque()

    def serves(self, guild: Guild) -> bool:
        return (guild.id >> TIME_SHIFT) % self.shard_count == self.shard

    def dispatch(self, event: str, data: Json) -> None:
        self.sequence += 1
        frame = b'{"op":0,"t":"%b","s":%d,"d":%b}' % (event.encode(), self.sequence, json.encode(data))
        self.unconfirmed.append(frame)
        if self.outbox:
            self.outbox.put_nowait(frame)

    def confirm(self, sequence: int) -> None:
        while len(self.unconfirmed) > self.sequence - sequence:
            self.unconfirmed.popleft()


class Gateway:
    def __init__(self, world: World) -> None:
        self._world = world
        self._sessions: dict[str, Session] = {}
        self._connections: set[Connection] = set()

    def shards_connected(self, client: str) -> int:
        return sum(each.client == client and each.outbox is not None for each in self._sessions.values())

    def forget(self, client: str) -> None:
        """Stop keeping events for a process that has ended."""
        self._sessions = {key: each for key, each in self._sessions.items() if each.client != client}

    def drop_connections(self, resumable: bool) -> None:
        for connection in self._connections:
            connection.transport.abort()
        for session in self._sessions.values():
            session.outbox = None
        if not resumable:
            self._sessions.clear()

    def dispatch(self, guild: Guild, event: str, data: Json, intent: int = 0) -> None:
        for session in self._listeners(guild, intent):
            session.dispatch(event, data)

    def publish(self, message: Message) -> Json:
        """Store a new message or an edit, tell the bots, and return it as REST shows it."""
        world, guild = self._world, message.channel.guild
        world.store(message)
        data = world.render(message.channel, message.id, message.author.id, message.text)
        event = payloads.message_event(data, guild)
        for session in self._listeners(guild, GUILD_MESSAGES):
            seen = event if session.intents & MESSAGE_CONTENT else payloads.without_content(event, world.bot)
            session.dispatch("MESSAGE_UPDATE" if message.edited else "MESSAGE_CREATE", seen)
        return data

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        connection = Connection(request)
        await connection.socket.prepare(request)
        self._connections.add(connection)
        writer = asyncio.create_task(connection.write())
        connection.send(HELLO, {"heartbeat_interval": 41_250})
        try:
            async for frame in connection.socket:
                if frame.type is WSMsgType.TEXT:
                    await self._receive(connection, json.decode(frame.data))
        finally:
            writer.cancel()
            self._connections.remove(connection)
            if connection.session and connection.session.outbox is connection.outbox:
                connection.session.outbox = None
        return connection.socket

    def _listeners(self, guild: Guild, intent: int) -> list[Session]:
        sessions = self._sessions.values()
        return [each for each in sessions if each.serves(guild) and each.intents & intent == intent]

    async def _receive(self, connection: Connection, frame: Json) -> None:
        op, data = frame["op"], frame["d"]
        if op == HEARTBEAT:
            connection.send(HEARTBEAT_ACK)
            if connection.session and data:
                connection.session.confirm(data)
        elif op in (IDENTIFY, RESUME) and data["token"] != TOKEN:
            await connection.socket.close(code=BAD_TOKEN)
        elif op == IDENTIFY:
            await self._identify(connection, data.get("shard", [0, 1]), data["intents"])
        elif op == RESUME:
            self._resume(connection, data)
        elif op != PRESENCE:
            self._world.unknown.append(f"gateway op {op}")

    async def _identify(self, connection: Connection, shard: list[int], intents: int) -> None:
        world = self._world
        if not 0 <= shard[0] < shard[1]:
            await connection.socket.close(code=BAD_SHARD)
            return
        if intents & (MEMBERS | PRESENCES | (0 if world.content_intent else MESSAGE_CONTENT)):
            await connection.socket.close(code=DISALLOWED_INTENTS)
            return
        session = connection.session = Session(connection, shard, intents)
        self._sessions[session.id] = session
        guilds = [guild for guild in world.guilds if session.serves(guild)]
        ready = {
            "v": 10,
            "user": payloads.user(world.bot),
            "application": payloads.application(world.bot, world.admin, world.content_intent),
            "guilds": [{"id": str(guild.id), "unavailable": True} for guild in guilds],
            "shard": shard,
            "session_id": session.id,
            "resume_gateway_url": world.gateway_url(connection.client),
        }
        session.dispatch("READY", ready)
        for guild in guilds:
            # `unavailable` is what tells a guild the bot was already in from one that it has just joined.
            data = payloads.guild(guild, world.bot, world.admin) | {"unavailable": False}
            session.dispatch("GUILD_CREATE", data)

    def _resume(self, connection: Connection, data: Json) -> None:
        session = connection.session = self._sessions.get(data["session_id"])
        if session is None:
            connection.send(INVALID_SESSION, False)
            return
        session.outbox = connection.outbox
        session.confirm(data["seq"])
        for frame in session.unconfirmed:
            connection.outbox.put_nowait(frame)
        session.dispatch("RESUMED", {})
