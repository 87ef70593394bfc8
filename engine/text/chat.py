"""Reduces a chat message to the words that someone said."""

import re
from collections.abc import Mapping
from functools import cache

from engine.text.links import drop_masks
from engine.text.secrets import drop_secrets

# Ranges for a character class: Thai, Lao, Tibetan, Myanmar, Khmer, Chinese and Japanese, which
# put no spaces between words.
UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f"
    "\U00020000-\U0003134f"
)

# The joiners U+200C and U+200D stay: emoji, Persian and Indic words need them.
_INVISIBLE = "\xad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
_CONTROLS = {
    **dict.fromkeys((chr(code) for code in (*range(10), *range(11, 32), *range(127, 160))), ""),
    **dict.fromkeys(_INVISIBLE, ""),
    **dict.fromkeys("\t\xa0\u202f", " "),
    **dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n"),
}
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_SURROGATE = re.compile("[\ud800-\udfff]")

# Every repeat below stops at the mark that could start the next match, so matching is linear.
_MARKUP = re.compile(r"[<`|*_~\\]|@(?=everyone|here)")
_HIDDEN = re.compile(r"```.*?```|\|\|.+?\|\|", re.DOTALL)
_MENTION = re.compile(r"<(@[!&]?|#)(\d{1,25})>")
_NEUTRAL = {"@": "someone", "@!": "someone", "@&": "people", "#": "somewhere"}
_EVERYONE = re.compile(r"(?<!@)@++(?=(?:everyone|here)(?![\w-]*+\.\w))|(?<![\w@])@++(?=everyone|here)")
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
_LINE_PREFIX = re.compile(r"(?:(?:#{1,3}|-#|[-*+•]|\d{1,2}[.)]) +)+")
_PREFIX_START = frozenset(" >#-+•0123456789")
_QUOTATION = re.compile(r"^ *+(?:>>>\s.*|>{1,3}(?: [^\n]*)?$)", re.MULTILINE | re.DOTALL)
_PASSES = 12
# Most chat: short words without digits or inner dots, which can be no markup, link or secret.
_IS_PLAIN = re.compile(
    r"(?:@[a-df-gi-z][A-Za-z]{0,9}+\d{0,4}+:? )?(?!-)"
    r"(?:[A-Za-z',?!()\"“”‘’—…\xc0-\u024f\u0400-\u045f\U0001f300-\U0001faff-]{1,15}+"
    r"(?:[:;]|\.{1,3}+[”’\"')]?)?+(?: (?!\Z)|\Z))++\Z"
).match


def clean_chat(
    text: str, names: Mapping[int, str] | None = None, token_length: int = 200, *, keep_gifs: bool = False
) -> str:
    """The speech in a message, without quotations, secrets, links, code, spoilers, markup or pings.

    It is "" if there is none. Cleaning it again changes nothing.
    """
    if token_length >= 20 and _IS_PLAIN(text) and "PRIVATE KEY" not in text:
        return text
    # Removing one thing can uncover another, as in "discord.gg</abc:1>". No speech is nested this deep.
    for _ in range(_PASSES):
        cleaned = _without_markup(text, names, token_length)
        if cleaned == text and (cleaned := drop_secrets(text, keep_gifs=keep_gifs)) == text:
            return text
        text = cleaned
    return ""


def _without_markup(text: str, names: Mapping[int, str] | None, token_length: int) -> str:
    if not text.isprintable():
        text = _SURROGATE.sub("", drop_controls(text))
    elif not (len(text) > token_length or _MARKUP.search(text) or text[:1] in _PREFIX_START):
        return " ".join(text.split()) if "  " in text else text.rstrip()

    if "```" in text or "||" in text:
        text = _HIDDEN.sub(" ", text).replace("```", " ")
    if ">" in text and (text.lstrip(" ")[0] == ">" or "\n" in text):
        # Quoted words are someone else's, who may have deleted them or opted out.
        text = _QUOTATION.sub("", text)
    text = strip_emphasis(text)
    if "<" in text:
        text = _name_mentions(_SLASH_COMMAND.sub(r"\1", _WIDGET.sub(" ", text)), names or {})
    if "@everyone" in text or "@here" in text:
        text = _EVERYONE.sub("", text)
    if len(text) > token_length:
        text = drop_long_runs(_EMOJI_END.sub(" ", drop_masks(text)), token_length)
    if "\n" not in text:
        return _plain_line(text)
    lines = dict.fromkeys(_plain_line(line) for line in text.split("\n"))
    return "\n".join(filter(None, lines))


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


def strip_emphasis(text: str) -> str:
    """Text without Markdown's paired marks, which a chain would leave unpaired."""
    for mark, pattern in _EMPHASIS:
        if mark in text:
            text = pattern.sub(r"\2", text)
    return _ESCAPE.sub(r"\1", text) if "\\" in text else text


def _name_mentions(text: str, names: Mapping[int, str]) -> str:
    def readable(mention: re.Match[str]) -> str:
        name = _SURROGATE.sub("", drop_controls(names.get(int(mention[2]), "")))
        name = drop_secrets(_NOT_IN_NAME.sub("", name)).strip()
        if not name:
            return _NEUTRAL[mention[1]]
        return "#" + name.lstrip("#") if mention[1] == "#" else name

    # The second pass catches a mention that a name made of digits has completed.
    return _MENTION.sub(_NEUTRAL["@"], _MENTION.sub(readable, text))


def _plain_line(line: str) -> str:
    line = " ".join(line.split())
    prefix = _LINE_PREFIX.match(line)
    return line[prefix.end() :] if prefix else line


@cache
def _run_patterns(limit: int) -> tuple[re.Pattern[str], re.Pattern[str]]:
    # The first leaps a whole limit ahead and backs up to a space, so it skips most characters.
    strides = re.compile(rf"(?:.{{0,{limit}}}[ \n])*", re.DOTALL)
    return strides, re.compile(rf"(?<![^\s{UNSPACED}])[^\s{UNSPACED}]{{{limit + 1},}}")
