"""Turns records with named fields, JSON's objects or a table's rows, into messages."""

import re
from collections.abc import Iterable

from engine.messages import Kind, Message
from engine.readers import chat, exporter, services
from engine.readers.chunks import passages
from engine.readers.document import Reading
from engine.readers.fields import Fields, Record, at, is_character
from engine.readers.formats.lyrics import sung
from engine.readers.times import Clock
from engine.text.chat import clean_chat

SPEECH_TYPES = ("Default", "Reply", "default", "reply", "0", "19")
_DIRECTION = re.compile(r"\[[^\[\]]{0,200}\]|\([^()]{0,200}\)")


class Records:
    """One list's or table's records, which share their fields."""

    def __init__(self, reading: Reading, fields: Fields, sample: Iterable[Record]) -> None:
        self._reading, self._fields, self._transcript = reading, fields, chat.Transcript(reading)
        self._clock = Clock(str(at(record, fields.time)) for record in sample)
        self._from_discord = fields.format.startswith("discord")
        self._adapt = services.ADAPTERS.get(fields.format, services.generic)
        self._lines: list[Message] = []

    def messages(self, records: Iterable[Record]) -> list[Message]:
        for record in records:
            self._add(record)
        taken, self._lines = self._lines, []
        return taken + self._transcript.take()

    def _add(self, record: Record) -> None:
        fields, transcript = self._fields, self._transcript
        for path in fields.texts:
            if (value := at(record, path)) is not None:
                break
        text = value if isinstance(value, str) else services.flatten(value, fields.format)
        speaker = at(record, fields.speaker)
        speaker = speaker if isinstance(speaker, str) else self._reading.names.get("", "")
        if (fields.bot and _is_true(at(record, fields.bot))) or record.get("webhook_id"):
            return transcript.skip(chat.BOTS)
        time = self._clock.seconds(at(record, fields.time)) if fields.time else 0
        if self._from_discord or (not fields.format and chat.snowflake(at(record, fields.author))):
            return self._add_from_discord(record, text, speaker, time)
        try:
            text, speaker = self._adapt(record, text, speaker, self._reading)
        except services.Skipped as skipped:
            return transcript.skip(str(skipped))
        if fields.kind != Kind.CHAT:
            return self._add_written(text, speaker)
        key, parent = (
            (str(at(record, path) or "") for path in (fields.id, fields.parent))
            if fields.parent
            else ("", "")
        )
        return transcript.add_keyed(text, speaker, time, key, parent)

    def _add_from_discord(self, record: Record, text: str, speaker: str, time: int) -> None:
        fields = self._fields
        typed = fields.format == "discord-json" and str(at(record, fields.type) or 0) not in SPEECH_TYPES
        if typed or (fields.format == "discord-csv" and exporter.is_notice(text)):
            return self._transcript.skip(chat.SYSTEM)
        read_id = chat.discord_id if self._from_discord else chat.snowflake
        id, author, parent = (
            path and read_id(at(record, path)) for path in (fields.id, fields.author, fields.parent)
        )
        name = "" if speaker.isdigit() else re.sub(r"#\d{4}$", "", speaker) if "#" in speaker else speaker
        author = self._reading.owner or author
        return self._transcript.add(
            exporter.name_unknown(text), name, time, id or 0, author or 0, parent or 0
        )

    def _add_written(self, text: str, speaker: str) -> None:
        """A quotation, a line of a script or a song."""
        kind, length = self._fields.kind, self._reading.token_length
        if kind == Kind.LINE:
            parts = [clean_chat(line, None, length) for line in sung(text.replace("\\n", "\n")).splitlines()]
        else:
            acted = is_character(self._fields.speaker)
            parts = [clean_chat(_DIRECTION.sub("", text) if acted else text, None, length)]
        name = chat.speaker_name(speaker, self._reading)
        kept = [Message(piece, kind, speaker=name) for part in parts if part for piece in passages(part)]
        self._lines += kept
        if not kept:
            self._transcript.skip(chat.NO_TEXT)


def _is_true(flag: object) -> bool:
    return bool(flag) and str(flag).strip().lower() in ("true", "1", "yes", "y")
