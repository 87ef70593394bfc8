"""What the stand-in knows, shared by its gateway and its REST routes."""

import mimetypes
import re
from urllib.parse import quote

from tests.standin import payloads
from tests.standin.limits import RateLimits
from tests.standin.model import Channel, Guild, Json, Message, User
from tests.standin.snowflakes import Snowflakes, time_of

TOKEN = "standin.token.not-a-real-one"
MENTION = re.compile(r"<@!?(\d+)>")
REPLY = 19


class World:
    def __init__(self, shards: int, content_intent: bool) -> None:
        self.shards = shards
        self.content_intent = content_intent
        self.address = ""  # host:port, once the server listens
        self.ids = Snowflakes()
        self.users: dict[int, User] = {}
        self.guilds: list[Guild] = []
        self.channels: dict[int, Channel] = {}
        self.files: dict[int, bytes] = {}
        self.limits: RateLimits | None = None
        self.page_size = 100  # the most that a page of history holds
        self.commands_only: set[int] = set()  # servers that installed the application without its bot
        self.unknown: list[str] = []
        self.bot = self.add_user("Ravenry", bot=True)
        self.admin = self.add_user("admin")

    def add_user(self, name: str, bot: bool = False) -> User:
        user = User(self.ids.fixture(), name, bot)
        self.users[user.id] = user
        return user

    def gateway_url(self, client: str) -> str:
        return f"ws://{self.address}/{client}/gateway"

    def store(self, message: Message) -> None:
        """Put a new message or an edit into its channel's history."""
        channel = message.channel
        extras = {key: message.request[key] for key in ("embeds", "components") if key in message.request}
        if message.files:
            extras["attachments"] = [self._attach(name, data) for name, data in message.files.items()]
        if message.reply_to:
            extras["type"] = REPLY
            extras["message_reference"] = {
                "message_id": str(message.reply_to),
                "channel_id": str(channel.id),
                "guild_id": str(channel.guild.id),
            }
        if message.edited:
            extras["edited_timestamp"] = time_of(self.ids.now())
            channel.history.edit(message.id, message.text)
        else:
            channel.history.append(message.id, message.author.id, message.text)
        if extras:
            channel.extras.setdefault(message.id, {}).update(extras)

    def render(self, channel: Channel, message_id: int, author_id: int, text: str) -> Json:
        data = self._render_alone(channel, message_id, author_id, text)
        if "message_reference" in data:
            earlier = int(data["message_reference"]["message_id"])
            data["referenced_message"] = None
            if earlier in channel.history:
                quoted = self._render_alone(channel, earlier, *channel.history.get(earlier))
                data["referenced_message"] = quoted
                # A person's reply pings by default, which lets a bot read it without the content intent.
                if author_id != self.bot.id and quoted["author"] not in data["mentions"]:
                    data["mentions"].append(quoted["author"])
        return data

    def _render_alone(self, channel: Channel, message_id: int, author_id: int, text: str) -> Json:
        named = dict.fromkeys(map(int, MENTION.findall(text)))
        mentions = [self.users[each] for each in named if each in self.users]
        return payloads.message(channel, message_id, self.users[author_id], text, mentions)

    def _attach(self, name: str, data: bytes) -> Json:
        file_id = self.ids.now()
        self.files[file_id] = data
        url = f"http://{self.address}/attachments/{file_id}/{quote(name, safe='')}"
        return {
            "id": str(file_id),
            "filename": name,
            "size": len(data),
            "url": url,
            "proxy_url": url,
            "content_type": mimetypes.guess_type(name)[0],
        }
