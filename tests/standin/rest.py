"""The HTTP side: the routes that the bot uses, and the faults that a test puts on them."""

from dataclasses import dataclass
from datetime import datetime
from fnmatch import fnmatchcase

from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec import json

from tests.standin import payloads
from tests.standin.gateway import Gateway
from tests.standin.inbox import Inbox
from tests.standin.model import Channel, Json, Message
from tests.standin.snowflakes import time_of
from tests.standin.world import TOKEN, World

# Each process has its own prefix, which is how the gateway tells whose shards have connected.
MESSAGE_RESPONSE = 4
API = "/{client}/api"
# With no such headers discord.py sends one request at a time to each route.
NO_RATE_LIMIT = {"X-RateLimit-Limit": "9999", "X-RateLimit-Remaining": "9998", "X-RateLimit-Reset-After": "1"}


@dataclass
class Fault:
    route: str
    status: int
    remaining: float
    retry_after: float
    is_global: bool = False


class Refusal(Exception):
    def __init__(self, status: int, code: int, message: str) -> None:
        self.status = status
        self.body = {"code": code, "message": message}


def respond(data: object, status: int = 200, headers: dict[str, str] = NO_RATE_LIMIT) -> web.Response:
    # discord.py takes a Content-Type with a charset for plain text.
    return web.Response(
        body=json.encode(data), status=status, headers=headers, content_type="application/json"
    )


async def read_message(request: web.Request) -> tuple[Json, dict[str, bytes]]:
    if request.content_type == "application/json":
        body, files = json.decode(await request.read()), {}
    else:
        form = await request.post()
        body = json.decode(form["payload_json"])
        files = {part.filename: part.file.read() for part in form.values() if isinstance(part, web.FileField)}
    if len(body.get("content") or "") > 2000:
        raise Refusal(400, 50035, "Invalid Form Body: content must be 2000 or fewer in length")
    return body, files


def read_limit(request: web.Request) -> int:
    limit = int(request.query.get("limit", 50))
    if not 1 <= limit <= 100:
        raise Refusal(400, 50035, "Invalid Form Body: limit must be from 1 to 100")
    return limit


class Rest:
    def __init__(self, world: World, gateway: Gateway, inbox: Inbox) -> None:
        self._world = world
        self._gateway = gateway
        self._inbox = inbox
        self.faults: list[Fault] = []
        self.commands: list[Json] = []

    def routes(self) -> list[web.RouteDef]:
        channel = API + r"/channels/{channel:\d+}"
        return [
            web.post(channel + "/messages", self._send),
            web.get(channel + "/messages", self._history),
            web.get(channel, self._show_channel),
            web.get(channel + r"/messages/{message:\d+}", self._show_message),
            web.patch(channel + r"/messages/{message:\d+}", self._edit),
            web.post(channel + "/typing", self._typing),
            web.get(channel + "/threads/archived/public", self._archived_threads),
            web.get(API + "/users/@me", self._me),
            web.get(API + "/oauth2/applications/@me", self._application),
            web.get(API + "/gateway/bot", self._gateway_address),
            web.get(API + "/applications/{application}/commands", self._list_commands),
            web.put(API + "/applications/{application}/commands", self._sync_commands),
            web.get(API + "/applications/{application}/guilds/{guild}/commands", self._guild_commands),
            web.post(API + "/interactions/{interaction}/{token}/callback", self._respond),
            web.post(API + "/webhooks/{application}/{token}", self._follow_up),
            web.get(r"/attachments/{file:\d+}/{name}", self._attachment),
        ]

    @web.middleware
    async def screen(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        _, is_api, path = request.path.partition("/api/")
        route = f"{request.method} /{path}" if is_api else f"{request.method} {request.path}"
        try:
            if request.match_info.http_exception:
                self._world.unknown.append(route)
                raise Refusal(404, 0, "404: Not Found")
            if (
                is_api
                and "token" not in request.match_info
                and request.headers.get("Authorization") != f"Bot {TOKEN}"
            ):
                raise Refusal(401, 0, "401: Unauthorized")
            fault = self._fault_on(route)
            if fault is not None:
                return fault
            limits = self._world.limits
            refusal, headers = limits.check(route) if limits and is_api else (None, {})
            if refusal:
                return respond(refusal, 429, {"Via": "1.1 google"})
            response = await handler(request)
            if headers:
                response.headers.update(headers)
            return response
        except Refusal as refusal:
            return respond(refusal.body, refusal.status)

    def _fault_on(self, route: str) -> web.Response | None:
        fault = next(
            (each for each in self.faults if each.remaining and fnmatchcase(route, each.route)), None
        )
        if fault is None:
            return None
        fault.remaining -= 1
        if fault.status == 403:
            return respond({"code": 50013, "message": "Missing Permissions"}, 403)
        body = {
            "message": "You are being rate limited.",
            "retry_after": fault.retry_after,
            "global": fault.is_global,
        }
        # Without Via, discord.py takes a 429 for a ban and does not retry.
        return respond(body, 429, {"Via": "1.1 google"})

    def _channel(self, request: web.Request) -> Channel:
        channel = self._world.channels.get(int(request.match_info["channel"]))
        if channel is None:
            raise Refusal(404, 10003, "Unknown Channel")
        return channel

    def _publish(self, message: Message) -> web.Response:
        self._inbox.add(message)
        return respond(self._gateway.publish(message))

    async def _send(self, request: web.Request) -> web.Response:
        world, channel = self._world, self._channel(request)
        body, files = await read_message(request)
        text = body.get("content") or ""
        if not (text.strip() or files or body.get("embeds") or body.get("components")):
            raise Refusal(400, 50006, "Cannot send an empty message")
        reference = body.get("message_reference")
        reply_to = int(reference["message_id"]) if reference else None
        if reply_to and reply_to not in channel.history and reference.get("fail_if_not_exists", True):
            raise Refusal(400, 50035, "Invalid Form Body: message_reference is an unknown message")
        message = Message(world.ids.now(), channel, world.bot, text, reply_to, files=files, request=body)
        return self._publish(message)

    async def _edit(self, request: web.Request) -> web.Response:
        bot, channel, message_id = self._world.bot, self._channel(request), int(request.match_info["message"])
        body, files = await read_message(request)
        if message_id not in channel.history:
            raise Refusal(404, 10008, "Unknown Message")
        author_id, old_text = channel.history.get(message_id)
        if author_id != bot.id:
            raise Refusal(403, 50005, "Cannot edit a message authored by another user")
        text = body.get("content", old_text) or ""
        return self._publish(Message(message_id, channel, bot, text, edited=True, files=files, request=body))

    async def _show_channel(self, request: web.Request) -> web.Response:
        return respond(payloads.channel(self._channel(request)))

    async def _show_message(self, request: web.Request) -> web.Response:
        channel, message_id = self._channel(request), int(request.match_info["message"])
        if message_id not in channel.history:
            raise Refusal(404, 10008, "Unknown Message")
        return respond(self._world.render(channel, message_id, *channel.history.get(message_id)))

    async def _history(self, request: web.Request) -> web.Response:
        world, channel = self._world, self._channel(request)
        if "around" in request.query:
            world.unknown.append(f"GET /channels/{channel.id}/messages?around")
            raise Refusal(404, 0, "404: Not Found")
        bounds = {name: int(request.query[name]) for name in ("before", "after") if name in request.query}
        page = [
            world.render(channel, *row)
            for row in channel.history.page(min(read_limit(request), world.page_size), **bounds)
        ]
        if not world.content_intent:
            page = [payloads.without_content(each, world.bot) for each in page]
        return respond(page)

    async def _archived_threads(self, request: web.Request) -> web.Response:
        parent, limit = self._channel(request), read_limit(request)
        threads = [
            each for each in reversed(parent.guild.channels) if each.parent is parent and each.archived
        ]
        if before := request.query.get("before"):
            threads = [each for each in threads if time_of(each.id) < datetime.fromisoformat(before)]
        page = [payloads.channel(each) for each in threads[:limit]]
        return respond({"threads": page, "members": [], "has_more": len(threads) > limit})

    async def _typing(self, request: web.Request) -> web.Response:
        self._channel(request)
        return web.Response(status=204, headers=NO_RATE_LIMIT)

    async def _me(self, request: web.Request) -> web.Response:
        return respond(payloads.user(self._world.bot))

    async def _application(self, request: web.Request) -> web.Response:
        world = self._world
        return respond(payloads.application(world.bot, world.admin, world.content_intent))

    async def _gateway_address(self, request: web.Request) -> web.Response:
        url = self._world.gateway_url(request.match_info["client"])
        limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
        return respond({"url": url, "shards": self._world.shards, "session_start_limit": limit})

    async def _list_commands(self, request: web.Request) -> web.Response:
        return respond(self.commands)

    async def _sync_commands(self, request: web.Request) -> web.Response:
        world = self._world
        self.commands[:] = [
            {"description": "", **command, "id": str(world.ids.now()), "application_id": str(world.bot.id)}
            for command in json.decode(await request.read())
        ]
        return respond(self.commands)

    async def _guild_commands(self, request: web.Request) -> web.Response:
        if int(request.match_info["guild"]) not in self._world.commands_only:
            raise Refusal(403, 50001, "Missing Access")
        return respond([])

    async def _respond(self, request: web.Request) -> web.Response:
        body, _ = await read_message(request)
        answer = {"interaction": {"id": request.match_info["interaction"], "type": 2}}
        if body["type"] == MESSAGE_RESPONSE:
            answer["resource"] = {"type": MESSAGE_RESPONSE, "message": self._answer(request, body["data"])}
        return respond(answer)

    async def _follow_up(self, request: web.Request) -> web.Response:
        return respond(self._answer(request, (await read_message(request))[0]))

    def _answer(self, request: web.Request, body: Json) -> Json:
        """An interaction's token is its channel's id and its own."""
        world, (channel, asked) = self._world, map(int, request.match_info["token"].split("-"))
        message = Message(
            world.ids.now(), world.channels[channel], world.bot, body.get("content") or "", request=body
        )
        data = self._gateway.publish(message)
        message.reply_to = asked
        self._inbox.add(message)
        return data

    async def _attachment(self, request: web.Request) -> web.Response:
        data = self._world.files.get(int(request.match_info["file"]))
        if data is None:
            raise Refusal(404, 0, "404: Not Found")
        return web.Response(body=data)
