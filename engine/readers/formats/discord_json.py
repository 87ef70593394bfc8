"""Reads the messages of DiscordChatExporter's JSON, which `json.py` finds.

Unneeded fields are never built.
"""

import re
from datetime import datetime
from typing import Annotated

import msgspec

from engine.readers import chat, exporter
from engine.readers.records import SPEECH_TYPES

_Id = Annotated[int, msgspec.Meta(ge=0, le=chat.LARGEST_ID)]
_SHORTCODE = re.compile(r"(?<!<)(?<!<a):(\w+):")


class _User(msgspec.Struct, gc=False, rename="camel"):
    id: _Id
    is_bot: bool = False
    name: str = ""
    nickname: str | None = None


class _Emoji(msgspec.Struct, gc=False, rename="camel"):
    id: str | None = None
    name: str | None = None
    is_animated: bool = False


class _Reference(msgspec.Struct, gc=False, rename="camel"):
    message_id: _Id | None = None


class Exported(msgspec.Struct, gc=False, rename="camel"):
    id: _Id
    type: str
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)]
    content: str
    author: _User
    mentions: tuple[_User, ...] = ()
    inline_emojis: tuple[_Emoji, ...] = ()
    reference: _Reference | None = None


decode = msgspec.json.Decoder(list[Exported], strict=False).decode


def is_exported(record: object) -> bool:
    author = record.get("author") if isinstance(record, dict) else None
    return isinstance(author, dict) and "isBot" in author


def converted(record: object) -> object:
    """The record as `Exported`, if it is one."""
    try:
        return msgspec.convert(record, Exported, strict=False) if is_exported(record) else record
    except msgspec.ValidationError, UnicodeError:
        return record


def add(transcript: chat.Transcript, message: Exported) -> None:
    author, text, names = message.author, message.content, None
    if author.is_bot:
        return transcript.skip(chat.BOTS)
    if message.type not in SPEECH_TYPES:
        return transcript.skip(chat.SYSTEM)
    link = (message.reference and message.reference.message_id) or 0
    if message.mentions:
        names = {user.id: user.nickname or user.name for user in message.mentions[:100]}
        for number, name in sorted(names.items(), key=lambda each: -len(each[1])):
            text = text.replace(f"@{name}", f"<@{number}>") if name else text
        link = link or message.mentions[0].id
    if message.inline_emojis:
        own = {
            each.name: f"<{'a' * each.is_animated}:{each.name}:{each.id}>"
            for each in message.inline_emojis
            if each.id
        }
        text = _SHORTCODE.sub(lambda code: own.get(code[1], code[0]), text)
    time = max(0, int(message.timestamp.timestamp()))
    speaker = author.nickname or author.name
    return transcript.add(exporter.name_unknown(text), speaker, time, message.id, author.id, link, names)
