"""Reads JSON and JSON Lines: finds the lists of records in it, whichever program wrote them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, groupby
from typing import Any, NamedTuple

import msgspec

from engine.readers import chat, exporter
from engine.readers.document import Batches, FileError, NotTextError, Reading
from engine.readers.fields import SAMPLE, Record, count_words, find_fields, names_text
from engine.readers.formats import discord_json
from engine.readers.json_stream import JsonStream
from engine.readers.records import Records
from engine.readers.textfile import TextFile

# The keys under which an array holds messages, and those under which it holds whole chats.
_MESSAGE_LISTS = ("messages", "data", "records", "items", "rows", "quotes", "lines", "posts", "comments")
_CHAT_LISTS = ("list", "chats", "channels", "conversations")
_HAS_LIST = re.compile(rf'"(?:{"|".join(_MESSAGE_LISTS)})"\s*:\s*\[|"personal_information"', re.IGNORECASE)
_DIRECT_CHATS = ("personal_chat", "saved_messages", "bot_chat", "replies", "verification_codes")  # Telegram's
_START = re.compile(
    r"(?://[^\n]*\n\s*|```json\w*\s*)*+"
    r'(?:(?:\[\s*)?\{\s*(?:"[^"\n]*"\s*:|\}|$)|(?:\[\s*)?\[\s*(?:"(?:[^"\\\n]|\\.)*"\s*[,\]]|\]$))'
)
_ASSIGNMENT = re.compile(r"\s*(?:window\.YTD\.(\w+)\.part\d+|Grailbird\.data\.\w+) *=")  # Twitter's archive
_DEEPEST = 40


class _Run(NamedTuple):
    """Some records of one list."""

    key: str
    list: object  # tells the list from others
    records: Any


def matches(file: TextFile) -> bool:
    named = file.suffix in (".json", ".jsonl", ".ndjson") and file.start.startswith(("{", "[", '"', "```"))
    return named or bool(_START.match(file.start) or _ASSIGNMENT.match(file.start))


def read(file: TextFile, reading: Reading) -> Batches:
    if exporter.is_private(file.name, file.head):
        raise chat.private_export()
    stream, doubt, found = JsonStream(_without_assignment(file)), None, False
    if _is_json_lines(file.raw_head):
        reading.format = "jsonl"
        runs: Iterator[_Run] = (_Run("messages", 0, [stream.value()]) for _ in stream.roots())
    else:
        runs = _Lists(stream, reading, bool(_HAS_LIST.search(file.head)) and not reading.text_field).all()
    for (key, _), own in groupby(runs, lambda run: run[:2]):
        try:
            yield from _read_list((run.records for run in own), key, file.name, reading)
            found = True
        except NotTextError as error:
            doubt = doubt or error
    if not found and not reading.skipped[chat.PRIVATE]:
        raise doubt or NotTextError(
            "is JSON with no messages in it. Use a chat export, or records with a “text” field.",
            "JSON with no messages",
        )


def _without_assignment(file: TextFile) -> Iterator[str]:
    if not (assignment := _ASSIGNMENT.match(file.raw_head)):
        return file.blocks
    if "direct_message" in (assignment[1] or ""):
        raise chat.private_export()
    return chain([next(filter(None, file.blocks))[assignment.end() :]], file.blocks)


def _read_list(runs: Iterator[list[Any]], key: str, name: str, reading: Reading) -> Batches:
    sample: list[Any] = []
    for run in runs:
        if len(sample := sample + run) >= SAMPLE:
            break
    transcript, others, first = chat.Transcript(reading), None, discord_json.converted(sample[0])
    if exported := isinstance(first, discord_json.Exported) and not reading.text_field:
        reading.format = reading.format if reading.format == "jsonl" else "discord-json"
        others = _records([msgspec.to_builtins(first)], key, name, reading)  # for those of another shape
    inner = None if exported else _inner_list(sample, reading.text_field)
    for run in chain([sample], runs):
        rest = []
        for record in run:
            if exported and isinstance(record, dict):
                record = discord_json.converted(record)
            if isinstance(record, discord_json.Exported):
                discord_json.add(transcript, record)
            else:
                rest.append(record)
        if rest := list(_as_records(rest, inner, reading)):
            others = others or _records(rest[:SAMPLE], key, name, reading)
            yield others.messages(rest)
        yield transcript.take()


def _records(sample: list[Record], key: str, name: str, reading: Reading) -> Records:
    fields = find_fields(sample, reading.text_field, f"{name.rpartition('/')[2]} {key}")
    text = [count_words(record.get("text")) for record in sample if len(record) == 1]
    if (
        key not in _MESSAGE_LISTS
        and len(text) == len(sample)
        and sum(text) < 2 * len(text)
        and fields.texts == [("text",)]
    ):
        raise NotTextError(
            "is JSON with no messages in it. Use records with a “text” field.", "JSON with no messages"
        )
    if reading.format == "json":
        reading.format = fields.format.replace("-csv", "-json") or "json"
    return Records(reading, fields, sample)


def _as_records(values: list[Any], inner: str | None, reading: Reading) -> Iterator[Record]:
    for value in values:
        if inner and isinstance(value, dict):
            yield from _as_records(value[inner] if isinstance(value.get(inner), list) else [], None, reading)
        elif isinstance(value, dict):
            yield value
        elif isinstance(value, list):
            yield {str(place): cell for place, cell in enumerate(value, 1)}
        elif isinstance(value, str):
            yield {"text": value}
        else:
            reading.skipped["records without fields"] += 1


def _inner_list(sample: list[Any], asked: str) -> str | None:
    """The key under which records without text of their own, such as episodes, hold those that have it."""
    words: Counter[str | None] = Counter()
    for record in (each for each in sample if isinstance(each, dict)):
        if names_text((key for key, value in record.items() if isinstance(value, str)), asked):
            return None
        for key, value in record.items():
            nested = (
                [each for each in value[:50] if isinstance(each, dict)] if isinstance(value, list) else []
            )
            words[key] += sum(count_words(cell) for each in nested for cell in each.values())
            words[None] += count_words(value) + sum(
                map(count_words, value.values() if isinstance(value, dict) else ())
            )
    return max(words, key=lambda key: (words[key], key is None), default=None)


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
            keys += [key] * (stream.peek() not in ("[", "{"))
            stream.value()
    except FileError:  # the head ends inside the first object
        return names_text(keys)
    return stream.peek() in ("{", ",") or names_text(keys)


class _Lists:
    """Walks a document. If it has a list under a usual key, no other list is read."""

    def __init__(self, stream: JsonStream, reading: Reading, only_usual: bool) -> None:
        self._stream, self._reading, self._only_usual = stream, reading, only_usual
        self._count = 0

    def all(self) -> Iterator[_Run]:
        for _ in self._stream.roots():  # several exports may have been joined into one file
            yield from self._value("messages", 0, True)

    def _value(self, key: str, depth: int, wanted: bool) -> Iterator[_Run]:
        stream = self._stream
        opening = stream.peek()
        if opening == "{" and depth < _DEEPEST:
            yield from self._object(key, depth, wanted)
        elif opening != "[" or depth >= _DEEPEST:
            stream.value()
        elif key in _CHAT_LISTS and self._only_usual:
            for _ in stream.items():
                yield from self._value("", depth + 1, wanted)
        else:
            wanted, self._count = wanted and (key in _MESSAGE_LISTS or not self._only_usual), self._count + 1
            runs = stream.runs(self._decoder_for)
            yield from (_Run(key, self._count, run) for run in runs if wanted)

    def _object(self, key: str, depth: int, wanted: bool) -> Iterator[_Run]:
        """Its lists; or itself, if it is one of the records of an object that numbers them."""
        stream, own, flat = self._stream, dict[str, Any](), not self._only_usual
        for inner in stream.members():
            if stream.peek() in ("[", "{"):
                flat = False
                yield from self._value(inner.lower(), depth + 1, wanted)
                continue
            value = stream.value()
            if inner == "type" and depth > 1 and value in _DIRECT_CHATS:
                wanted = False
                self._reading.skipped[chat.PRIVATE] += 1
            if inner.isdigit() and not self._only_usual:  # a column, as pandas writes it
                asked = self._reading.text_field
                if not depth or names_text([key], asked):
                    yield _Run("messages", key, [{asked or (key if depth else "text"): value}])
            elif len(own) < 100:
                own[inner] = value
        if flat and own and depth:
            yield _Run("", depth, [own])

    def _decoder_for(self, record: object) -> Callable[[str], list[Any]]:
        exported = isinstance(discord_json.converted(record), discord_json.Exported)
        return discord_json.decode if exported and not self._reading.text_field else msgspec.json.decode
