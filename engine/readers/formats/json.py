"""Reads JSON and JSON Lines: the exports of Discord and Telegram, or any records with a text field."""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Annotated, Any

import msgspec

from engine.messages import Message
from engine.readers import chat
from engine.readers.document import Batches, FileError, NotTextError, Reading
from engine.readers.json_stream import JsonStream
from engine.readers.records import SPEECH_TYPES, find_fields, is_discord_profile, keep_record
from engine.readers.textfile import TextFile
from engine.readers.times import Clock

# The keys under which an array holds messages, and those under which it holds whole chats.
_MESSAGE_LISTS = ("messages", "data", "records", "items", "rows", "quotes", "lines", "posts", "comments")
_CHAT_LISTS = ("list", "chats", "channels", "conversations")
_START = re.compile(
    r"(?://[^\n]*\n\s*|```json\w*\s*)*+"
    r'(?:(?:\[\s*)?\{\s*(?:"[^"\n]*"\s*:|\}|$)|\[\s*(?:"(?:[^"\\\n]|\\.)*"\s*[,\]]|\]$))'
)
_DEEPEST = 40
_NO_FIELD = "records without a text field"

_Id = Annotated[int, msgspec.Meta(ge=0, le=chat.LARGEST_ID)]


class _Author(msgspec.Struct, gc=False):
    id: _Id
    is_bot: bool = msgspec.field(name="isBot")


class _Exported(msgspec.Struct, gc=False):
    """The few fields of a DiscordChatExporter message that matter, so that the rest is never built."""

    id: _Id
    type: str
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)]
    content: str
    author: _Author


_decode_exported = msgspec.json.Decoder(list[_Exported], strict=False).decode


def matches(file: TextFile) -> bool:
    named = file.suffix in (".json", ".jsonl", ".ndjson")
    return bool(_START.match(file.start)) or (named and file.start.startswith(("{", "[", '"', "```")))


def read(file: TextFile, reading: Reading) -> Batches:
    stream = JsonStream(file.blocks)
    if _is_json_lines(file.raw_head):
        reading.format = "jsonl"
        runs: Iterator[list[Any]] = ([stream.value()] for _ in stream.roots())
    else:
        runs = _documents(stream)
    clock = Clock()
    records = 0
    for run in runs:
        batch: list[Message] = []
        if isinstance(run[0], _Exported):
            _keep_exported(batch, reading, run)
        else:
            for record in run:
                _keep(batch, reading, record, clock)
        records += len(run)
        yield batch
    if records == reading.skipped[_NO_FIELD]:
        raise NotTextError(
            "is JSON with no messages in it. Use a chat export, or records with a “text” field.",
            "JSON with no messages",
        )


def _is_json_lines(head: str) -> bool:
    """Whether the text starts with a message, as opposed to something that holds messages."""
    stream = JsonStream(iter([head]))
    if stream.peek() != "{":
        return stream.peek() == '"'
    keys: list[str] = []
    try:
        for key in stream.members():
            if stream.peek() in ("[", "{") and key.lower() in (*_MESSAGE_LISTS[:2], *_CHAT_LISTS):
                return False
            keys.append(key)
            stream.value()
    except FileError:  # the head ends inside the first object
        return find_fields(tuple(keys)) is not None
    return stream.peek() in ("{", ",") or find_fields(tuple(keys)) is not None


def _documents(stream: JsonStream) -> Iterator[list[Any]]:
    for _ in stream.roots():  # several exports may have been joined into one file
        yield from _message_runs(stream, "messages", 0)


def _message_runs(stream: JsonStream, key: str, depth: int) -> Iterator[list[Any]]:
    """Passes over the next value, yielding the records of any array of messages in it."""
    opening = stream.peek()
    if opening == "{" and depth < _DEEPEST:
        for inner in stream.members():
            yield from _message_runs(stream, inner.lower(), depth + 1)
    elif opening != "[" or depth >= _DEEPEST:
        stream.value()
    elif key in _CHAT_LISTS:
        for _ in stream.items():
            yield from _message_runs(stream, "", depth + 1)
    else:
        runs = stream.runs(_decoder_for)
        yield from (run for run in runs if key in _MESSAGE_LISTS)


def _decoder_for(record: object) -> Callable[[str], list[Any]]:
    author = record.get("author") if isinstance(record, dict) else None
    return _decode_exported if isinstance(author, dict) and "isBot" in author else msgspec.json.decode


def _keep_exported(batch: list[Message], reading: Reading, run: list[_Exported]) -> None:
    for message in run:
        if message.author.is_bot:
            reading.skipped[chat.BOTS] += 1
        elif message.type not in SPEECH_TYPES:
            reading.skipped[chat.SYSTEM] += 1
        else:
            time = int(message.timestamp.timestamp())
            chat.keep(batch, reading, message.content, message.id, message.author.id, time if time > 0 else 0)


def _keep(batch: list[Message], reading: Reading, record: object, clock: Clock) -> None:
    if isinstance(record, str):
        chat.keep(batch, reading, record)
    elif isinstance(record, dict) and (fields := find_fields(tuple(record))):
        if reading.format == "json":
            from_discord = is_discord_profile(record.get("author"))
            reading.format = (
                "discord-json" if from_discord else fields.format.replace("-csv", "-json") or "json"
            )
        keep_record(batch, reading, record, fields, clock)
    else:
        reading.skipped[_NO_FIELD] += 1
