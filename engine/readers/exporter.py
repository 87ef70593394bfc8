"""What DiscordChatExporter's formats share: its notices, and how it writes mentions."""

import re

# What it writes for system messages, in the formats that do not mark them.
_NOTICE = re.compile(
    r"(?:Pinned a message|Joined the server|Started a thread|Left the group|Changed the channel (?:icon|name)"
    r"|(?:Added|Removed) (?:a recipient|.{1,40} (?:to|from) the group)"
    r"|Started a call that lasted [\d,]+ minutes)\.|Changed the channel name: .+"
)
_UNKNOWN = {"@Unknown": "someone", "@deleted-role": "people", "#deleted-channel": "somewhere", " [voice]": ""}
_UNKNOWN_MENTION = re.compile(r"@Unknown\b|@deleted-role|#deleted-channel| \[voice\]")
_PRIVATE_HEADER = re.compile(
    r'"channel"\s*:\s*\{[^{}]*?"type"\s*:\s*"?(?:Direct\w*|GuildPrivateThread|1|3|12)\b'
    r'|"guild"\s*:\s*\{\s*"id"\s*:\s*"(?:0|@me)"|^Guild: Direct Messages$',
    re.MULTILINE,
)


def is_notice(text: str) -> bool:
    return _NOTICE.fullmatch(text) is not None


def is_private(name: str, head: str) -> bool:
    """Whether a file's header, or the name that the exporter gave it, says that it is a private channel."""
    header = head[:3000].partition('"messages"')[0].partition("\n[")[0]
    return bool(_PRIVATE_HEADER.search(header) or re.search(r"(?:^|/)Direct[ _]Messages[ _]-[ _]", name))


def name_unknown(text: str) -> str:
    """Text with the words that a live message gets for mentions of what no longer exists."""
    return (
        _UNKNOWN_MENTION.sub(lambda found: _UNKNOWN[found[0]], text)
        if "@Unk" in text or "deleted-" in text or ("#" in text and " [voice]" in text)
        else text
    )
