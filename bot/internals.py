"""All that touches discord.py's undocumented parts. tests/bot/test_internals.py fails if they change."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self

import discord
from discord.ext import commands

_SPEECH = discord.MessageType.default.value, discord.MessageType.reply.value


class Command(commands.HybridCommand[Any, ..., Any]):
    """Leaves typed arguments to a before-invoke hook, as discord.py cannot mix words with name=value."""

    async def _parse_arguments(self, ctx: commands.Context[Any]) -> None:
        if ctx.interaction:
            await super()._parse_arguments(ctx)
        else:
            ctx.args, ctx.kwargs = [self.cog, ctx], {}


class Post(NamedTuple):
    """What learning needs of a message, the same whether it is live or from history."""

    id: int
    channel: int
    author: int
    is_speech: bool  # a person wrote it, and not a bot, a webhook or Discord
    content: str
    mentions: dict[int, str]  # names and not nicknames, which history lacks
    edited: datetime | None

    @classmethod
    def of(cls, message: discord.Message) -> Self:
        author = message.author
        is_speech = message.type.value in _SPEECH and not (author.bot or author.system or message.webhook_id)
        names = {user.id: user.global_name or user.name for user in message.mentions}
        return cls(
            message.id, message.channel.id, author.id, is_speech, message.content, names, message.edited_at
        )

    @classmethod
    def of_json(cls, data: Any) -> Self:
        author, edited = data["author"], data.get("edited_timestamp")
        return cls(
            int(data["id"]),
            int(data["channel_id"]),
            int(author["id"]),
            data["type"] in _SPEECH
            and not (author.get("bot") or author.get("system") or data.get("webhook_id")),
            data["content"],
            {int(user["id"]): user.get("global_name") or user["username"] for user in data["mentions"]},
            datetime.fromisoformat(edited) if edited else None,
        )


async def history_page(client: discord.Client, place: int, size: int, before: int) -> list[Post]:
    """One request's messages, newest first. MEASURE"""
    return [Post.of_json(data) for data in await client.http.logs_from(place, size, before=before or None)]


async def registered_commands(client: discord.Client) -> Sequence[Any]:
    """The slash commands as Discord has them. `AppCommand.to_dict` leaves out some of their fields."""
    return await client.http.get_global_commands(client.application_id or 0)


def remove_guild(client: discord.Client, guild: int) -> None:
    """Drop a server from the cache and fire `on_guild_remove`, which a sharded client's new session omits."""
    client._connection.parse_guild_delete({"id": guild})
