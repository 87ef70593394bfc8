"""All that touches discord.py's undocumented parts. tests/bot/test_internals.py fails if they change."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple, Self

import discord
from discord.abc import GuildChannel
from discord.ext import commands
from discord.ext.commands.view import StringView

_SPEECH = discord.MessageType.default.value, discord.MessageType.reply.value
_LONGEST_PAUSE = 3  # seconds; if the limit still holds, the next request renews the pause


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
    reply_to: int = 0

    @classmethod
    def of(cls, message: discord.Message) -> Self:
        author = message.author
        is_speech = message.type.value in _SPEECH and not (author.bot or author.system or message.webhook_id)
        names = {user.id: user.global_name or user.name for user in message.mentions}
        answered = (
            message.type is discord.MessageType.reply and message.reference and message.reference.message_id
        )
        return cls(
            message.id,
            message.channel.id,
            author.id,
            is_speech,
            message.content,
            names,
            message.edited_at,
            answered or 0,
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
            int((data.get("message_reference") or {}).get("message_id", 0))
            if data["type"] == _SPEECH[1]
            else 0,
        )


async def history_page(client: discord.Client, place: int, size: int, before: int) -> list[Post]:
    """One request's messages, newest first. `history` takes a short page for the last."""
    return [Post.of_json(data) for data in await client.http.logs_from(place, size, before=before or None)]


async def registered_commands(client: discord.Client) -> Sequence[Any]:
    """The slash commands as Discord has them. `AppCommand.to_dict` leaves out some of their fields."""
    return await client.http.get_global_commands(client.application_id or 0)


async def lift_abandoned_limit(client: discord.Client) -> None:
    """End a pause for the global rate limit that has lasted too long.

    discord.py leaves that to the request that met the limit. If it is cancelled, every other waits for ever.
    """
    over = client.http._global_over
    with suppress(TimeoutError):
        await asyncio.wait_for(over.wait(), _LONGEST_PAUSE)
    over.set()


def remove_guild(client: discord.Client, guild: int) -> None:
    """Drop a server from the cache and fire `on_guild_remove`, which a sharded client's new session omits."""
    client._connection.parse_guild_delete({"id": guild})


def overwrites(channel: GuildChannel) -> Iterator[tuple[int, bool, int, int]]:
    """Each one's target, whether that is a role, and what it allows and denies.

    `channel.overwrites` takes 30 µs for each, and the server voice reads every channel's at each command.
    """
    return ((each.id, each.is_role(), each.allow, each.deny) for each in channel._overwrites)


def click_context[Context: commands.Context[Any]](
    kind: type[Context], interaction: discord.Interaction[Any], message: discord.Message
) -> Context:
    """A context for a click on a message, which `Context.from_interaction` cannot make."""
    ctx = kind(message=message, bot=interaction.client, view=StringView(""), interaction=interaction)
    ctx.author = interaction.user
    return ctx
