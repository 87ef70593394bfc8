"""Reads logs with a message on each line: IRC's, Twitch's, and Discord's compact mode."""

import re
from typing import NamedTuple

from engine.readers import chat
from engine.readers.chunks import lines
from engine.readers.document import Batches, Reading
from engine.readers.textfile import TextFile
from engine.readers.times import CLOCK, DATE, Clock
from engine.text.chat import drop_controls

_TIME = rf"{CLOCK}(?: ?[AaPp][Mm]| ?Z| [A-Z]{{3,4}}| ?[+-]\d\d:?\d\d)?"
_STAMP = rf"(?:(?:[A-Za-z]{{3}} )?{DATE}(?:[ T_]|, |\] ?\[))?{_TIME}|\d{{10}}"
_NICK = r"[^\s<>:!@*=-][^\s<>:]{0,39}"
_LINE = re.compile(
    rf"\s*(?:[\[(]?(?P<stamp>{_STAMP})[\])]?[ \t|]*)?(?P<room>#\S+ +)?"
    rf"(?:<[ @+%~&]? ?(?P<nick>[^\s<>/][^<>]{{0,39}})>:?[ \t]+|[@+%~&]?(?P<tabbed>{_NICK})\t"
    rf"|[@+%~&^$]?(?P<name>{_NICK}(?: [^\s:]{{1,20}})?) ?: +)(?P<text>.*)"
).match
_PROTOCOL = re.compile(
    rf"(?:\[?(?P<stamp>{_STAMP})\]? )?(?:@\S+ )?:(?P<nick>[^\s!]+)!\S+ PRIVMSG (?P<room>\S+) :?(?P<text>.*)"
).match
_NOTICE = re.compile(rf"\s*(?:[\[(]?(?:{_STAMP})|---|===|\*|# |Session |(?:@\S+ )?:\S+ [A-Z\d]+ )").match
_NEW_DAY = re.compile(r"(?:--- (?:Log opened|Day changed)|Session Start:|# Start logging at) (?:\w{3} )?(.*)")
_COLOUR = re.compile(r"\x03(?:\d\d?(?:,\d\d?)?)?")
_ADDRESS = re.compile(r"([^\s:,]{1,40})[:,] +(?=\S)")
_TAGS = {"p", "li", "br", "div", "h1", "h2", "h3", "td", "b", "i", "s", "title"}
_BOT = re.compile(r"(?i:(?:night|moo|fossa|wize|.*[_-])bot|stream(?:elements|labs)|ubottu|\w+serv)|\w+Bot")


class _Said(NamedTuple):
    stamp: str
    nick: str
    text: str
    evident: bool  # no other format writes such a line


def _parse(line: str) -> _Said | None:
    if not line.isprintable():
        line = "\t".join(
            map(drop_controls, _COLOUR.sub("", line.replace("\x01ACTION", "*ACTION")).split("\t"))
        )
    if " PRIVMSG " in line and (raw := _PROTOCOL(line)):
        public = raw["room"].startswith(("#", "&")) and not raw["text"].startswith("*ACTION")
        return _Said(raw["stamp"] or "", raw["nick"], raw["text"], True) if public else None
    found = _LINE(line)
    if not found:
        return None
    stamp, nick = found["stamp"] or "", found["nick"] or found["tabbed"] or found["name"]
    if found["nick"]:
        evident = nick not in _TAGS and "=" not in nick
    elif stamp:  # with a date, it may be WhatsApp's, whose messages run over several lines
        evident = bool(found["room"] or found["tabbed"]) or len(stamp) < 12 or stamp.endswith(("UTC", "Z"))
        evident = evident and not (nick.isupper() and len(nick) > 3)  # a program's log, or a transcript
    else:
        evident = bool(found["name"]) and nick.islower() and " " not in nick
    return _Said(stamp, nick, found["text"], evident)


def matches(file: TextFile) -> bool:
    first = [line for line in file.raw_head[:30_000].split("\n")[:300] if line.strip()]
    parsed = list(map(_parse, first))
    said = [each for each in parsed if each and each.evident]
    other = sum(
        not (each and each.evident) and not _NOTICE(line) for each, line in zip(parsed, first, strict=True)
    )
    recurring = len({each.nick for each in said}) < len(said) or any(each.stamp for each in said)
    return len(said) >= 2 and other * 4 <= len(said) and (recurring or first[0].startswith(("<", "@", ":")))


def read(file: TextFile, reading: Reading) -> Batches:
    transcript, day = chat.Transcript(reading), ""
    clock = Clock(said.stamp for said in map(_parse, file.head.split("\n", 500)[:500]) if said)
    for line in lines(file.blocks):
        if not (said := _parse(line)):
            if new_day := _NEW_DAY.match(line):
                day = re.sub(CLOCK + " ?", "", new_day[1])
            reading.skipped.update([chat.SYSTEM] if line.strip() else [])
        elif _BOT.fullmatch(said.nick):
            transcript.skip(chat.BOTS)
        else:
            text, link = said.text, 0
            if (address := _ADDRESS.match(text)) and transcript.knows(address[1]):
                text, link = text[address.end() :], transcript.link_to_speaker(address[1])
            dated = f"{day} {said.stamp}" if len(said.stamp) < 10 else said.stamp
            transcript.add(text, said.nick, clock.seconds(dated) if said.stamp else 0, reply_to=link)
            yield transcript.take()
