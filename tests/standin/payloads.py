"""The JSON that Discord sends, with the fields that discord.py reads."""

from functools import cache

from tests.standin.model import Channel, Guild, Json, Message, User
from tests.standin.snowflakes import time_of

TEXT_CHANNEL, PUBLIC_THREAD = 0, 11
MESSAGE_CONTENT_FLAG = 1 << 19
# View, send, embed links, attach files, read history, connect, use commands, send in threads.
EVERYONE = sum(1 << bit for bit in (10, 11, 14, 15, 16, 20, 31, 38))
VOICE = {"bitrate": 64000, "user_limit": 0}
MEMBER = {"roles": [], "joined_at": "2016-01-02T00:00:00+00:00", "deaf": False, "mute": False, "flags": 0}


@cache
def user(who: User) -> Json:
    return {"id": str(who.id), "username": who.name, "discriminator": "0", "avatar": None, "bot": who.bot}


def application(bot: User, owner: User, content_intent: bool) -> Json:
    return {
        "id": str(bot.id),
        "name": bot.name,
        "description": "",
        "icon": None,
        "bot_public": True,
        "bot_require_code_grant": False,
        "owner": user(owner),
        "verify_key": "",
        "flags": MESSAGE_CONTENT_FLAG if content_intent else 0,
    }


def channel(place: Channel) -> Json:
    common = {"id": str(place.id), "guild_id": str(place.guild.id), "name": place.name}
    if newest := place.history.page(1):
        common["last_message_id"] = str(newest[0][0])
    if place.parent is None:
        return (
            common | {"type": TEXT_CHANNEL, "position": 0, "permission_overwrites": []} | VOICE | place.fields
        )
    return common | {
        "type": PUBLIC_THREAD,
        "parent_id": str(place.parent.id),
        "owner_id": "0",
        "message_count": 0,
        "member_count": 0,
        "thread_metadata": {
            "archived": place.archived,
            "auto_archive_duration": 1440,
            "archive_timestamp": time_of(place.id),
        },
    }


def guild(server: Guild, bot: User, owner: User) -> Json:
    return {
        "id": str(server.id),
        "name": server.name,
        "owner_id": str(owner.id),
        "roles": [{"id": str(server.id), "name": "@everyone", "permissions": str(EVERYONE)}],
        # Without the privileged intents a bot is told of no member but itself.
        "members": [MEMBER | {"user": user(bot)}],
        "member_count": 3,
        "channels": [channel(each) for each in server.channels if each.parent is None],
        "threads": [channel(each) for each in server.channels if each.parent and not each.archived],
    }


def message(place: Channel, message_id: int, author: User, text: str, mentions: list[User]) -> Json:
    return {
        "id": str(message_id),
        "channel_id": str(place.id),
        "type": 0,
        "author": user(author),
        "content": text,
        "timestamp": time_of(message_id),
        "edited_timestamp": None,
        "tts": False,
        "pinned": False,
        "mention_everyone": False,
        "mentions": [user(each) for each in mentions],
        "mention_roles": [],
        "attachments": [],
        "embeds": [],
        **place.extras.get(message_id, {}),
    }


def message_event(data: Json, server: Guild) -> Json:
    """The gateway adds the guild and memberships, which REST leaves out."""
    mentions = [each | {"member": MEMBER} for each in data["mentions"]]
    return data | {"guild_id": str(server.id), "member": MEMBER, "mentions": mentions}


def interaction(asked: Message, bot: User, command: str, options: Json) -> Json:
    given = [
        {"name": name, "type": 3 if isinstance(value, str) else 4, "value": value}
        for name, value in options.items()
    ]
    return {
        "id": str(asked.id),
        "application_id": str(bot.id),
        "type": 2,
        "token": f"{asked.channel.id}-{asked.id}",
        "version": 1,
        "guild_id": str(asked.channel.guild.id),
        "channel": channel(asked.channel),
        "member": MEMBER | {"user": user(asked.author), "permissions": str(EVERYONE)},
        "app_permissions": str(EVERYONE),
        "attachment_size_limit": 10 << 20,
        "data": {
            "id": command,
            "name": "markov",
            "type": 1,
            "options": [{"name": asked.text, "type": 1, "options": given}],
        },
    }


def without_content(data: Json, bot: User) -> Json:
    """A message as a bot sees it without the message-content intent."""
    if any(each["id"] == str(bot.id) for each in (data["author"], *data["mentions"])):
        return data
    return data | {"content": "", "attachments": [], "embeds": [], "components": []}
