"""Finds which fields of some records hold the text, the speaker and the time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from engine.messages import Kind
from engine.readers.document import NotTextError

Path = tuple[str, ...]  # keys, from the record down
Record = Mapping[Any, Any]

SAMPLE = 200  # records that are examined

# In order of preference, in lower case and without spaces or underscores.
_CHAT_TEXT = (
    "content",
    "contents",
    "fulltext",
    "text",
    "message",
    "messagetext",
    "messagecontent",
    "msg",
    "body",
)
_SUNG_TEXT = ("lyrics", "lyric", "verse", "poem")
_BOOK_TEXT = ("quote", "quotetext", "quotation", "sentence", "dialogue", "dialog", "line", "speech", "joke")
_TEXT = (
    *_CHAT_TEXT,
    "comment",
    "tweet",
    "tweettext",
    "rawcontent",
    *_SUNG_TEXT,
    *_BOOK_TEXT,
    "review",
    "post",
)
_CHARACTER = (
    "character",
    "charactername",
    "rawcharactertext",
    "speaker",
    "speakername",
    "player",
    "quoteauthor",
)
_SPEAKER = (
    *_CHARACTER,
    *(
        "nickname",
        "displayname",
        "globalname",
        "sendername",
        "authorname",
        "username",
        "screenname",
        "realname",
    ),
    *("nick", "from", "sender", "author", "user", "commenter", "artist", "role", "who", "name"),
)
_PEOPLE = ("author", "user", "sender", "from", "commenter", "userprofile", "character", "speaker")
_TIME = (
    "dateunixtime",
    "timestamp",
    "timestampms",
    "createdat",
    "createdutc",
    "datetime",
    "date",
    "time",
    "ts",
)
_PARENT = ("replytomessageid", "threadts", "inreplytostatusidstr", "inreplytostatusid", "replyto", "parentid")
_TWEET = {
    "isretweet",
    "retweets",
    "retweetcount",
    "retweeted",
    "tweetid",
    "fulltext",
    "inreplytostatusid",
    "tweet",
}
_NOT_IN_NAME = re.compile(r"[\W_]+")
_BOOKISH_FILE = re.compile(r"quot|lyric|song|script|poem|joke|proverb|saying|dialog", re.IGNORECASE)
_DEEPEST = 3


class Fields(NamedTuple):
    """Where a file's records hold what matters. An empty path is one that they lack."""

    format: str  # "" unless the names give away the program that wrote them
    kind: Kind
    texts: list[Path]  # a record's text is in the first that it has
    speaker: Path
    author: Path
    id: Path
    parent: Path
    time: Path
    bot: Path
    type: Path


def plain(name: object) -> str:
    return _NOT_IN_NAME.sub("", str(name)[:100]).lower()


def names_text(names: Iterable[str], asked: str = "") -> bool:
    """Whether one of the names is the field that was asked for or, if none was, a usual one for text."""
    return any(plain(name) == plain(asked) if asked else plain(name) in _TEXT for name in names)


def count_words(value: object) -> int:
    """Counts a few Chinese or Japanese characters as a word."""
    if isinstance(value, list):
        return sum(count_words(part) for part in value[:200] if isinstance(part, str))
    text = value[:2000] if isinstance(value, str) else ""
    wide = 0 if text.isascii() else sum(mark >= "\u0e00" and mark.isalpha() for mark in text[:200])
    return sum(word[0].isalpha() and "://" not in word for word in text.split()) + wide // 3


def _leaves(record: Record, above: Path = ()) -> Iterator[tuple[Path, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(above) < _DEEPEST:
            yield from _leaves(value, (*above, key))
        else:
            yield (*above, key), value


def find_fields(sample: Sequence[Record], asked: str = "", label: str = "") -> Fields:
    """`label` is the name of the file and of the list. Raises NotTextError, with the candidates, in doubt."""
    words: Counter[Path] = Counter()
    for record in sample:
        for path, value in _leaves(record):
            words[path] += count_words(value)
    paths = sorted(words, key=len)
    texts = _texts(paths, words, len(sample), asked)
    # Beside the text, or around it; not in what a message quotes or attaches.
    near: dict[str, Path] = {}
    for path in paths:
        if path[:-1] == texts[0][: len(path) - 1] and path not in texts:
            near.setdefault(plain(path[-1]), path)
    profile = {
        plain(path[-1]): path for path in reversed(paths) if len(path) > 1 and plain(path[-2]) in _PEOPLE
    }

    def first(wanted: Iterable[str], among: Mapping[str, Path] = near) -> Path:
        return next((among[name] for name in wanted if name in among), ())

    own = near.keys() | {plain(texts[0][-1])}
    named = {name: path for name, path in near.items() if words[path] or name in ("from", "user")}
    speaker = first(_SPEAKER, profile) or first(_SPEAKER, named)
    format = _format(own, profile.keys(), sample, texts[0])
    author = first(["id"], profile) or first(("authorid", "userid", "senderid", "author", "user"))
    time = first(_TIME)
    return Fields(
        format,
        Kind.CHAT if format else _kind(plain(texts[0][-1]), speaker, time, label),
        texts,
        speaker,
        author,
        first(("messageid", "idstr", "id", "ts")),
        first(_PARENT) or next((path for path in paths if tuple(map(plain, path)) in _REFERENCES), ()),
        time,
        first(("isbot", "bot"), profile) or first(("isbot", "bot", "authorisbot", "authorbot")),
        first(["type"]),
    )


_REFERENCES = ("reference", "messageid"), ("messagereference", "messageid")


def _texts(paths: list[Path], words: Counter[Path], count: int, asked: str) -> list[Path]:
    (best, most), (_, second), *_ = *words.most_common(2), ((), 0), ((), 0)
    if asked:
        wanted = plain(asked)
        found = [path for path in paths if wanted in (plain(path[-1]), plain("".join(map(str, path))))][:1]
    else:
        # A known name may hold a line's number, or belong to something that a message embeds.
        known = [
            path
            for path in paths
            if plain(path[-1]) in _TEXT and (words[path] * 10 >= most or len(path) == 1)
        ]
        known = [path for path in known if words[path] or plain(path[-1]) in _CHAT_TEXT[:4] or not most]
        known = [path for path in known if words[path]] or known
        found = sorted(
            (path for path in known if len(path) == len(known[0])),
            key=lambda path: _TEXT.index(plain(path[-1])),
        )
        if not found and most >= 2 * max(count, second):
            found = [best]
    if found:
        return found
    listed = ", ".join(".".join(map(str, path))[:40] for path, total in words.most_common(6) if total)
    cause = f"has no field “{asked[:40]}”" if asked else "has no one field that evidently holds the text"
    remedy = f"Choose one with --field or field=: {listed}." if listed else "None of its fields holds words."
    raise NotTextError(f"{cause}. {remedy}", "records with no evident text field")


def _format(own: set[str], profile: Iterable[str], sample: Sequence[Record], text: Path) -> str:
    if {"isbot", "discriminator"} & set(profile):
        return "discord-json"
    if own >= {"authorid", "date", "content"} and own & {"author", "reactions"}:
        return "discord-csv"
    if own >= {"id", "timestamp", "contents"}:
        return "discord-package"
    if own >= {"type", "text"} and own & {"from", "fromid", "actor", "dateunixtime"}:
        return "telegram"
    if own >= {"ts", "text"} and own & {"user", "subtype", "botid"}:
        return "slack"
    if own >= {"sendername", "timestampms"}:
        return "messenger"
    if own & _TWEET or any("://t.co/" in str(at(record, text)) for record in sample):
        return "twitter"
    return "claabs" if "message" in own and own <= {"message", "attachments"} else ""


def _kind(text: str, speaker: Path, time: Path, label: str) -> Kind:
    """Records count as chat unless something shows that they are not."""
    if text in _SUNG_TEXT or (speaker and plain(speaker[-1]) == "artist"):
        return Kind.LINE
    bookish = (
        text in _BOOK_TEXT
        or is_character(speaker)
        or (text not in _CHAT_TEXT[4:] and _BOOKISH_FILE.search(label))
    )
    return Kind.PROSE if bookish and (not time or text.startswith("quot")) else Kind.CHAT


def is_character(speaker: Path) -> bool:
    return any(plain(name) in _CHARACTER[:-1] for name in speaker)


def at(record: Any, path: Path) -> Any:
    """The value at a path, or None."""
    if len(path) == 1:
        return record.get(path[0])
    for key in path:
        record = record.get(key) if isinstance(record, dict) else None
    return record if path else None
