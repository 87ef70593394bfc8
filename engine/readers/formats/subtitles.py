"""Reads subtitles (SRT, WebVTT, SBV, ASS and SSA), and joins their cues into sentences."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from engine.messages import Kind, Message
from engine.readers.chat import entries, speaker_name
from engine.readers.chunks import lines, without_long_runs
from engine.readers.document import Batches, Reading
from engine.readers.layout import ends_sentence, unwrap
from engine.readers.textfile import TextFile
from engine.text.chat import drop_controls
from engine.text.links import drop_links

_TIME = r"(?:\d{1,2}:)?\d\d?:\d\d[.,:]\d{1,3}"
_TIMING = re.compile(rf"^ *({_TIME})(?: *-{{1,2}}> *|,)({_TIME})(?: .*)?$", re.MULTILINE)
_SCRIPT = re.compile(r"\[(?:Script Info|Events)\]", re.IGNORECASE)
_EVENT_FIELDS = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]
_NEXT_NUMBER = re.compile(r"\n\d+\s*\Z")
_VOICE = re.compile(r"<v(?:\.\S+)? ([^<>]{1,80})>")
_TAG = re.compile(r"</?[A-Za-z\d][^<>]{0,200}>|\{[^{}]{0,400}\}")
_SOUND = re.compile(
    r"\[[^\[\]]{0,200}\]|\([^()]{0,200}\)|（[^（）]{0,200}）|[♪♫#][^♪♫\n]*[♪♫]|^[♪♫].*|[♪♫]", re.MULTILINE
)
_TURN = re.compile(r"(?:[-–—‐](?!-)|>>+) *")
_LABEL = re.compile(r"([^\W\d_a-z][^\Wa-z]*+(?:[ .'-]{1,2}[^\Wa-z]++){0,2}) ?: *")
_CREDIT = re.compile(
    r"(?:sub(?:title)?s|sync|caption|ripped|translat|download)\w*(?: \S+){0,3} (?:by|from)\b", re.IGNORECASE
)
_DOTS = "...", "…"
_PAUSE = 3.0  # seconds of silence that end a sentence, whatever its marks
_LONGEST = 300  # characters, for captions without punctuation


class _Cue(NamedTuple):
    start: float
    end: float
    speaker: str
    text: str


def matches(file: TextFile) -> bool:
    first = _TIMING.search(file.start, 0, 400)
    return bool(first or file.start.startswith("WEBVTT") or _SCRIPT.match(file.start))


def read(file: TextFile, reading: Reading) -> Batches:
    found = lines(map(drop_controls, file.blocks))
    cues = _events(found) if _SCRIPT.match(file.start) else _cues(found)
    held, speaker, end, previous = "", "", 0.0, ""
    for cue in cues:
        for is_turn, name, line in _spoken(cue, reading):
            if line == previous and cue.start - end < 0.1 and not is_turn:
                continue  # rolling captions show each line twice
            previous = line
            runs_on = held.endswith(_DOTS) and line.lstrip(".…")[:1].islower()
            over = (ends_sentence(held) and not runs_on) or cue.start - end > _PAUSE or len(held) > _LONGEST
            if is_turn or over or (name and name != speaker):
                yield [Message(held, Kind.PROSE, speaker=speaker)] if held else []
                held, speaker = "", name
            if runs_on and held:
                held, line = held.rstrip(".…"), line.lstrip(".…")
            held, end = unwrap(f"{held}\n{line}"), cue.end
        end = max(end, cue.end) if cue.start - end < 0.1 else end
    yield [Message(held, Kind.PROSE, speaker=speaker)] if held else []


def _spoken(cue: _Cue, reading: Reading) -> Iterator[tuple[bool, str, str]]:
    """Each line of speech: whether another person starts it, who, and its words."""
    text = _SOUND.sub("", html.unescape(_TAG.sub("", _VOICE.sub("\n\0\\1\0", cue.text))))
    if _CREDIT.match(text.strip()) or not text.strip():
        reading.skipped["sounds and credits"] += 1
        return
    name = cue.speaker
    for line in re.sub(r"(?<=[.!?]) (?=- )", "\n", text).split("\n"):
        if line.startswith("\0"):
            name, _, line = line[1:].partition("\0")
        turn = _TURN.match(line := line.strip())
        line = line[turn.end() :] if turn else line
        if label := _LABEL.match(line):
            name, line = label[1].title(), line[label.end() :]
        elif turn and not cue.speaker:
            name = ""
        line = " ".join(without_long_runs(drop_links(drop_controls(line)), reading).split()).lstrip(": ")
        if any(map(str.isalnum, line)):
            yield bool(turn), speaker_name(name, reading), line


def _cues(found: Iterator[str]) -> Iterator[_Cue]:
    for timing, rest in entries(found, _TIMING.match):
        # What follows a blank line is the next cue's number or name, or a note.
        text, blank, _ = rest.partition("\n\n")
        yield _Cue(
            _seconds(timing[1]), _seconds(timing[2]), "", text if blank else _NEXT_NUMBER.sub("", text)
        )


def _events(found: Iterator[str]) -> Iterator[_Cue]:
    names = _EVENT_FIELDS
    for line in found:
        kind, _, rest = line.partition(":")
        if kind == "Format" and rest.strip().lower().endswith("text"):
            names = [name.strip().replace("actor", "name") for name in rest.lower().split(",")]
        elif kind == "Dialogue":
            event = dict(zip(names, rest.split(",", len(names) - 1), strict=False))
            text = event.get("text", "")
            if not re.search(r"\\p[1-9]", text):  # a drawing
                text = re.sub(r"\\[Nn]", "\n", text).replace("\\h", " ")
                start, end = (_seconds(event.get(name, "")) for name in ("start", "end"))
                yield _Cue(start, end, event.get("name", "").strip(), text)


def _seconds(time: str) -> float:
    *whole, fraction = re.findall(r"\d{1,3}", time)[:4] or ["0"]
    return sum(int(part) * 60**place for place, part in enumerate(reversed(whole))) + float(f"0.{fraction}")
