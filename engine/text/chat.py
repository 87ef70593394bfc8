"""Reduces a chat message to the words that someone said."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache

# Ranges for a character class: Thai, Lao, Tibetan, Myanmar, Khmer, Chinese and Japanese, which
# put no spaces between words.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f"
    "\U00020000-\U0003134f"
)

# The joiners U+200C and U+200D stay: emoji, Persian and Indic words need them.
_INVISIBLE = "\xad\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_CONTROLS = {
    **dict.fromkeys((chr(code) for code in (*range(10), *range(11, 32), *range(127, 160))), ""),
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys("\t\xa0\u202f", " "),
    **dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n"),
}
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_SURROGATE = re.compile("[\ud800-\udfff]")

# Every repeat below stops at the mark that could start the next match, so matching is linear.
_MARKUP = re.compile(r"[<`|*_~/\\]")
_HIDDEN = re.compile(r"```.*?```|\|\|.+?\|\|", re.DOTALL)
_MASKED_LINK = re.compile(r"\[([^\[\]\n]*)\]\(<?https?://(?:[^\s()]|\([^\s()]*\))*(?: \"[^\"\n]*\")?\)")
_LINK = re.compile(
    r"<?(?:(?<![a-z])[a-z]{2,12}://|https?://|\bwww\.(?=\w)"
    r"|\b(?:discord\.(?:gg|me|io)|dsc\.gg|t\.me|youtu\.be|bit\.ly)/"
    r"|(?<![\w.-])[\w.-]{1,80}\.(?:com|org|net)/)[^\s<>、。，！？]*>?",
    re.IGNORECASE,
)
_EMPTY_BRACKETS = re.compile(r"(?<!\S)[(\[\"']\0|\0")
_MENTION = re.compile(r"<(@[!&]?|#)(\d{1,25})>")
_NEUTRAL = {"@": "someone", "@!": "someone", "@&": "people", "#": "somewhere"}
_EVERYONE = re.compile(r"(?<!@)@++(?=everyone|here)")
_NOT_IN_NAME = re.compile(r"[<>@`|\n]")
_SLASH_COMMAND = re.compile(r"<(/[\w -]{1,100}):\d+>")
_WIDGET = re.compile(r"<t:-?\d+(?::[a-zA-Z])?>|<id:[\w:-]+>|<sound:[\d:]+>")
_EMOJI_END = re.compile(r"(?<=\d>)(?=<a?:)")
_EMPHASIS = (
    ("`", re.compile(r"(?<!`)(`{1,2})([^`\n]+)\1")),
    ("*", re.compile(r"(?<![\\*/])(\*\*)(?=[^\s*])((?:[^*]|\*(?!\*))+)\*\*")),
    ("*", re.compile(r"(?<![\\*/A-Za-z0-9])(\*{1,3})(?=[^\s*.])([^*\n]+)(?<![\s\\])\1(?![A-Za-z0-9])")),
    ("_", re.compile(r"(?<![\\\w:/])(_{1,3})(?=[^\s_])([^_\n]+)(?<![\s\\])\1(?!\w)")),
    ("~", re.compile(r"(~~)([^~\n]+)~~")),
)
_ESCAPE = re.compile(r"(?<!¯)\\([*_~`|#>\[\]().!-])")
_LINE_PREFIX = re.compile(r"(?:(?:>{1,3}|#{1,3}|-#|[-*+•]|\d{1,2}[.)]) +)+")
_PREFIX_START = frozenset(" >#-+•0123456789")

# After "!" any word is a command. Other prefixes also start paths, options and variables, so
# only the words that bots commonly answer to count there.
_BOT_WORDS = (
    "8ball|afk|avatar|bal|balance|ban|bump|clear|daily|help|inv|inventory|invite|join|kick|leaderboard"
    "|leave|level|loop|lyrics|me|meme|mute|np|pause|ping|play|poll|prefix|profile|purge|queue|rank"
    "|remind|remindme|resume|roll|serverinfo|shuffle|skip|start|stats|stop|unban|unmute|userinfo"
    "|volume|wa|warn|weather|whois|work"
)
_OTHER_COMMAND = rf"!!?[^\W\d_]|!8ball|(?:[?$%&+=~>,./;-]|;;|[a-z]{{1,2}}[!?.])(?:{_BOT_WORDS})(?:\s|@|$)"


def clean_chat(text: str, names: Mapping[int, str] | None = None, token_length: int = 200) -> str:
    """The speech in a message, without links, code, spoilers, markup or pings; "" if none."""
    if not text.isprintable():
        text = _SURROGATE.sub("", drop_controls(text))
    elif not (
        len(text) > token_length
        or _MARKUP.search(text)
        or text[:1] in _PREFIX_START
        or "ww." in text
        or "WW." in text
        or "@e" in text
        or "@h" in text
    ):
        return " ".join(text.split()) if "  " in text else text.rstrip()

    if "```" in text or "||" in text:
        text = _HIDDEN.sub(" ", text).replace("```", " ")
    text = drop_links(strip_emphasis(text))
    if "<" in text:
        text = _name_mentions(_SLASH_COMMAND.sub(r"\1", _WIDGET.sub(" ", text)), names or {})
    if "@" in text:
        text = _EVERYONE.sub("", text)
    if len(text) > token_length:
        text = drop_long_runs(_EMOJI_END.sub(" ", text), token_length)
    if "\n" not in text:
        return _plain_line(text)
    lines = dict.fromkeys(_plain_line(line) for line in text.split("\n"))
    return "\n".join(filter(None, lines))


def is_command(text: str, prefix: str = "!markov") -> bool:
    """Whether a message is addressed to this bot, or evidently to another."""
    return _command_pattern(prefix).match(text) is not None


def drop_controls(text: str) -> str:
    """Text whose only control character is the line feed, and that has no invisible marks."""
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub("", text)
    # A search for one character runs at memory speed, so this beats one pass with a regex.
    for character, replacement in _CONTROLS.items():
        if character in text:
            text = text.replace(character, replacement)
    return text


def drop_long_runs(text: str, token_length: int) -> str:
    """Text without its space-free runs of more than `token_length` characters."""
    strides, long_run = _run_patterns(token_length)
    spaced = strides.match(text)
    if spaced and len(text) - spaced.end() <= token_length:
        return text
    return long_run.sub("", text)


def drop_links(text: str) -> str:
    """Text without addresses and invites. A masked link leaves its label."""
    if "](" in text:
        text = _MASKED_LINK.sub(r"\1", text)
    lower = text.lower()
    if "://" in lower or "www." in lower or ("/" in lower and "." in lower.rpartition("/")[0]):
        # A link takes its closing bracket or quote with it, so the opening one goes too.
        parts = [_LINK.sub("\0", part) if "/" in part or "." in part else part for part in text.split(" ")]
        if "\0" in (text := " ".join(parts)):
            text = _EMPTY_BRACKETS.sub(" ", text)
    return text


def strip_emphasis(text: str) -> str:
    """Text without Markdown's paired marks, which a chain would leave unpaired."""
    for mark, pattern in _EMPHASIS:
        if mark in text:
            text = pattern.sub(r"\2", text)
    return _ESCAPE.sub(r"\1", text) if "\\" in text else text


def _name_mentions(text: str, names: Mapping[int, str]) -> str:
    def readable(mention: re.Match[str]) -> str:
        name = _SURROGATE.sub("", drop_controls(names.get(int(mention[2]), "")))
        name = drop_links(_NOT_IN_NAME.sub("", name)).strip()
        if not name:
            return _NEUTRAL[mention[1]]
        return "#" + name.lstrip("#") if mention[1] == "#" else name

    # The second pass catches a mention that a name made of digits has completed.
    return _MENTION.sub(_NEUTRAL["@"], _MENTION.sub(readable, text))


def _plain_line(line: str) -> str:
    line = " ".join(line.split())
    prefix = _LINE_PREFIX.match(line)
    if prefix:
        line = line[prefix.end() :]
    return "" if line == ">" else line


@lru_cache(maxsize=256)
def _command_pattern(prefix: str) -> re.Pattern[str]:
    # "!markov" must not claim "!markovian", nor "." claim "...well".
    boundary = r"(?!\w)" if prefix[-1:].isalnum() else r"(?=[\w\s]|$)"
    own = re.escape(prefix) + boundary + "|" if prefix else ""
    return re.compile(rf"\s*+(?:{own}{_OTHER_COMMAND})", re.IGNORECASE)


@cache
def _run_patterns(limit: int) -> tuple[re.Pattern[str], re.Pattern[str]]:
    # The first leaps a whole limit ahead and backs up to a space, so it skips most characters.
    strides = re.compile(rf"(?:.{{0,{limit}}}[ \n])*", re.DOTALL)
    return strides, re.compile(rf"(?<![^\s{UNSPACED}])[^\s{UNSPACED}]{{{limit + 1},}}")
