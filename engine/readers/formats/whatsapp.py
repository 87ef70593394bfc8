"""Reads WhatsApp's “Export chat”."""

import re

from engine.readers import chat
from engine.readers.chunks import lines, peek
from engine.readers.document import Batches, Reading
from engine.readers.textfile import TextFile
from engine.readers.times import STAMP, Clock
from engine.text.chat import drop_controls

_MARK = "\u200e"  # iPhones put it before the text that the app wrote, in every language
_STYLES = [
    re.compile(rf"[\s{_MARK}]*+{style} (.*)").match
    for style in (rf"\[({STAMP})\]:?", rf"({STAMP}) [-–—]", rf"({STAMP}):")
]
_SPEAKER = re.compile(r"([^:：\"“„«，。]{1,80})[:：](?!//)\s?(.*)", re.DOTALL)
_MENTION = re.compile("@\u2068([^\u2069+\n]{1,80})\u2069")
_MARKS_AFTER_NAME = re.compile(r"(?<=[:：] )\u200f")  # in right-to-left languages, it stands for _MARK
_GROUP_CHANGE = re.compile(r" (?:changed|created) (?:the |this )?(?:group|subject)")
_PLACEHOLDER = re.compile(
    r"<[^<>\n]{1,60}>|null|Waiting for this message.{0,30}|Messages and calls are end-to-end encrypted\..*"
    r"|(?:image|video|audio|sticker|GIF|document|Contact card) omitted|(?:live )?location shared"
    r"|\w+ ?: https://maps\.\S+|[^\W\d_a-z]{2,12} ?[:：]\n.*\(\d+ ?\w*\)",  # a place; a poll
    re.DOTALL,
)
# Android marks these notices in no way, so each is known by two stems: of a deleted message, a missed call.
_STEMS = [
    (re.compile(thing, re.IGNORECASE).search, re.compile(event, re.IGNORECASE).search)
    for thing, event in (
        (
            "^(?:this|you).* message|messag[eg].* (?:a été|è stato)|(?:ce|questo) messag|^messaggio|nachricht"
            "|mensa[jg]e|bericht|сообщени|повідомленн|mesaj|wiadomoś|pesan|meddelande|besked|melding|viesti"
            "|üzenet|zpráv|μήνυμα|رسالة|پیام|הודעה|मैसेज|संदेश|メッセージ|消息|訊息|메시지|ข้อความ|tin nhắn",
            "deleted|gelöscht|elimin|supprimé|apagad|apagou|verwijderd|удал|видал|sil[id]|usuni|hapus|rader"
            "|slett|poist|töröl|smaz|odstran|șters|διαγρ|διέγρ|حذف|מחק|डिलीट|मिटा|削除|删除|刪除|삭제|ลบ|xóa",
        ),
        (
            r"\bcall\b|anruf|llamada|appel|chamada|chiamata|oproep|звонок|arama|połączenie|panggilan|着信|通话|통화",
            "^missed|verpasst|perdida|manqué|persa|gemist|пропущ|cevapsız|nieodebr"
            "|tak terjawab|不在|未接|부재중",
        ),
    )
]
_ATTACHMENT = re.compile(
    rf"\A[^\n]{{1,200}}\.\w{{2,4}} \([^()\n]{{2,30}}\)$|<[^\W\d_][^<>:]{{0,20}} ?[:：] ?[^<>]*\.\w{{2,4}}>"
    rf"|{_MARK}<[^<>]*>|{_MARK}[^{_MARK}\n]{{1,30}}\Z| <(?:[^\W\d_]+ [^<>\n]{{5,50}}|[^\0-\xff]{{3,30}})>\Z",
    re.MULTILINE,
)


def _style(head: str) -> int:
    """The way of setting off the stamp that most lines share."""
    first = head.split("\n", 200)[:200]
    return max(range(len(_STYLES)), key=lambda style: sum(map(bool, map(_STYLES[style], first))))


def matches(file: TextFile) -> bool:
    first = [line for line in file.start.split("\n", 200)[:200] if line.strip()]
    if not any(style(line) for style in _STYLES for line in first[:5]):
        return False
    starts = list(map(_STYLES[_style(file.start)], first))
    spoken = sum(bool(start and _SPEAKER.match(start[2])) for start in starts)
    # A diary or a novel may quote a few such lines; an export starts with them.
    return spoken > 0 and (bool(starts[0]) or (any(starts[:5]) and spoken * 3 >= len(first)))


def read(file: TextFile, reading: Reading) -> Batches:
    head, blocks = peek(map(_without_controls, file.blocks))
    start_of, transcript = _STYLES[_style(file.head)], chat.Transcript(reading)
    clock = Clock(start[1] for start in map(start_of, head.split("\n")) if start)
    for start, rest in chat.entries(lines(blocks), lambda line: start_of(_unmarked(line))):
        spoken = _SPEAKER.match(start[2])
        if not spoken or not _is_name(name := spoken[1].strip(f" {_MARK}"), transcript):
            transcript.skip(chat.SYSTEM)
            continue
        text = f"{spoken[2]}\n{rest}".rstrip()
        if _is_notice(text):
            transcript.skip("media and notices")
        else:
            text = _ATTACHMENT.sub("", text) if "<" in text or "(" in text or _MARK in text else text
            transcript.add(text, name, clock.seconds(start[1]))
            yield transcript.take()


def _without_controls(block: str) -> str:
    if "\u2068" in block:
        block = _MENTION.sub(r"\1", block)
    if "\u200f" in block:
        block = _MARKS_AFTER_NAME.sub(_MARK, block)
    return _MARK.join(map(drop_controls, block.split(_MARK)))


def _unmarked(line: str) -> str:
    """Some locales put direction marks inside the stamp."""
    if _MARK not in line:
        return line
    end = max(line.find(": "), 0)
    return line[:end].replace(_MARK, "") + line[end:]


def _is_name(text: str, transcript: chat.Transcript) -> bool:
    """As opposed to the start of a notice that has a colon, such as “Ana changed the description to”."""
    if transcript.knows(text):
        return True
    words = text.split()
    acts = any(transcript.knows(" ".join(words[:count])) for count in range(1, len(words) - 1))
    wordy = len(words) > 4 and sum(word.islower() for word in words) > 2
    return bool(words) and not (wordy or (acts and words[-1][-1].isalpha()) or _GROUP_CHANGE.search(text))


def _is_notice(text: str) -> bool:
    if text.startswith(_MARK) or _PLACEHOLDER.fullmatch(text):
        return True
    if not 4 < len(text) < 46 or text[0].islower() or text[-1] in "?!" or text.count(" ") > 5:
        return False
    return any(event(text) and thing(text) for thing, event in _STEMS)
