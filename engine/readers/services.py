"""Undoes what each chat service does to a message's text in its exports."""

import html
import re
from collections.abc import Callable

from engine.readers import chat
from engine.readers.document import Reading
from engine.readers.fields import Record

_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#\d{1,7}|#x[\da-fA-F]{1,6});")
_TELEGRAM_COMMAND = re.compile(r"/\w+(?:@|\s|$)")
_SLACK_TAG = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")
_SLACK_SPEECH = (None, "", "thread_broadcast", "file_share", "me_message")
_META_NOTICE = re.compile(
    r"(?:Reacted .{1,12} to your message|Liked a message"
    r"|\S+(?: \S+){0,2} (?:sent (?:an attachment|a (?:photo|link"
    r"|sticker|GIF|video|voice message|live location))|reacted .{1,12} to your message|liked a message"
    r"|(?:left|created|named) the group.*|(?:added|removed) .{1,80} (?:to"
    r"|from) the group|changed the (?:group photo"
    r"|chat theme|theme).*|(?:set|cleared) (?:the|your|his own|her own|their own) nickname.*|unsent a message"
    r"|(?:started|joined|missed) (?:a|an|the|your) (?:video |audio )?(?:call|chat)|pinned a message))[. ]*"
)
_HANDLES = re.compile(r"^(?:\.?@\w{1,15}[ ,:]*+)+")


class Skipped(Exception):
    """A record is not speech. The message is the reason to count."""


def flatten(text: object, format: str) -> str:
    """Telegram writes formatted text as a list of strings and typed parts; elsewhere a list holds lines."""
    if not isinstance(text, list):
        return str(text) if type(text) in (int, float) else ""
    parts = []
    for part in text:
        if isinstance(part, dict):
            hidden = part.get("type") in ("link", "pre", "spoiler", "blockquote")
            part = " " if hidden else part.get("text")
        parts.append(part if isinstance(part, str) else "")
    return ("" if format == "telegram" else "\n").join(parts)


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def generic(record: Record, text: str, speaker: str, reading: Reading) -> tuple[str, str]:
    return _unescape(text), speaker


def _telegram(record: Record, text: str, speaker: str, reading: Reading) -> tuple[str, str]:
    if record.get("via_bot"):
        raise Skipped(chat.BOTS)
    if record.get("type") == "service":
        raise Skipped(chat.SYSTEM)
    if _TELEGRAM_COMMAND.match(text):
        raise Skipped(chat.COMMANDS)
    return text, speaker


def _slack(record: Record, text: str, speaker: str, reading: Reading) -> tuple[str, str]:
    def readable(tag: re.Match[str]) -> str:
        mark, target, label = tag.groups("")
        if mark == "@":
            return label or reading.names.get(target) or "someone"
        if mark == "#":
            return f"#{label}" if label else "somewhere"
        if mark == "!":
            return label.lstrip("@") or ("people" if "^" in target else target)
        return label

    user = str(record.get("user"))
    if record.get("bot_id") or record.get("subtype") == "bot_message" or user == "USLACKBOT":
        raise Skipped(chat.BOTS)
    if record.get("subtype") not in _SLACK_SPEECH:
        raise Skipped(chat.SYSTEM)
    name = reading.names.get(user) or speaker or user
    reading.names[user] = name * (name != user)
    return _unescape(_SLACK_TAG.sub(readable, text)), name


def _messenger(record: Record, text: str, speaker: str, reading: Reading) -> tuple[str, str]:
    text, speaker = _from_bytes(text), _from_bytes(speaker)
    acted = record.get("type", "Generic") not in ("Generic", "Share") or "call_duration" in record
    if acted or record.get("is_unsent") or "users" in record or _META_NOTICE.fullmatch(text):
        raise Skipped(chat.SYSTEM)
    return text, speaker


def _from_bytes(text: str) -> str:
    """Meta writes each byte of UTF-8 as a character, unless somebody has mended the file."""
    try:
        return text.encode("latin-1").decode()
    except UnicodeError:
        return text


def _twitter(record: Record, text: str, speaker: str, reading: Reading) -> tuple[str, str]:
    flag = record.get("isRetweet") or record.get("is_retweet")
    if text.lstrip('"').startswith("RT @") or str(flag).lower() in ("t", "true", "1"):
        raise Skipped("retweets")
    return _unescape(re.sub(r"\bpic\.(?:twitter|x)\.com/\w+", "", _HANDLES.sub("", text))), speaker


# Each gives a record's text and speaker, or raises Skipped.
ADAPTERS: dict[str, Callable[[Record, str, str, Reading], tuple[str, str]]] = {
    "telegram": _telegram,
    "slack": _slack,
    "messenger": _messenger,
    "twitter": _twitter,
}
