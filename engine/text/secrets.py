"""Drops what is private from chat: addresses, numbers, keys and links. They go by shape, valid or not."""

import re
import string
from itertools import pairwise

from engine.text.links import GAP, GIF_LINK, close_gaps, drop_masks, mark_links

_KEY_LENGTH = 16
_PASSES = 4

# Quick signs of each kind of secret, which spare most messages the patterns below.
_LINK, _ADDRESS, _KEY, _NUMERAL, _PASSWORD = 1, 2, 4, 8, 16
_KEY_BYTES = (string.ascii_letters + string.digits + "_+/=-").encode()
_RUNS = bytes(97 if byte in _KEY_BYTES else 32 for byte in range(256))
_LONG_RUN = b"a" * _KEY_LENGTH
_DIGITS = bytes.maketrans(b"123456789", b"0" * 9).lower()
_DOT_SIGN = re.compile(r"\.(?:\d{1,3}\.\d{1,3}\.\d|(?<![. ]\.)[^\s\d.][^\s.]|gg/|(?<=[wW]{3}\.)\w)").search
_COLON_SIGN = re.compile(r":(?://|[:?]|(?<=to:)\w|\w{1,4}:\w{1,4}:)").search
_WIDE_SIGN = re.compile(r"[．｡․﹒：\u2010-\u2015]|。[a-z]|[^\D0-9]").search
_PASSWORD_SIGN = re.compile(rb"pass[wp]|secret|token|key|bearer").search

_MARKUP = r"<(?:a?:\w{1,32}:|@[!&]?|#|t:)\d{1,20}(?::[a-zA-Z])?>"  # custom emoji, mentions and times
_KEPT = re.compile(f"({_MARKUP})"), re.compile(f"({_MARKUP}|{GIF_LINK.pattern})", re.ASCII)

# Each pattern starts only at a word's edge and gives nothing back, or is bounded, so matching is linear.
_MAILBOX = r"[0-9A-Za-z_\xc0-\u058f.%+'-]"
_EMAIL = re.compile(rf"(?<!{_MAILBOX}){_MAILBOX}++@(?!\dx\.)(?:[\w-]++\.)+(?:[A-Za-z]{{2,}}|[^\W\d_]{{2,}})")
_IPV4 = re.compile(
    r"(?<![0-9A-Za-z])(?<!\d\.)(?<![Vv]ersion )\d{1,3}(?:\.\d{1,3}){3}(?<!\.000)(?!\d|\.\d|-\d{1,2}[a-z])"
    r"(?::\d{1,5})?(?:/[^\s<>]*+)?"
)
_HEX = "[0-9A-Fa-f]"
_IPV6 = re.compile(
    rf"\[?(?<![0-9A-Za-z_])(?<!{_HEX}:)(?<!::)(?<! :)(?<!^:)(?=[A-Fa-f:]{{0,12}}\d)"
    rf"(?:(?:{_HEX}{{1,4}}:){{5,19}}{_HEX}{{1,4}}"  # in full, or a MAC address
    rf"|(?:{_HEX}{{1,4}}(?::{_HEX}{{1,4}}){{0,6}})?::(?:{_HEX}{{1,4}}(?::{_HEX}{{1,4}}){{0,6}})?)"
    r"(?![0-9A-Za-z_]|:[\w:])(?:(?:\.\d{1,3}){3})?(?:%\w+)?(?:/\d{1,3})?(?:\](?::\d{1,5})?)?"
)
_PRIVATE_KEY = re.compile(r"-*+BEGIN [A-Z ]{0,20}PRIVATE KEY.*?(?:END [A-Z ]{0,40}+-*+|\Z)", re.DOTALL)
_RUN = re.compile(rf"(?<![\w+/=.-])(?:\d{{8,10}}:)?[\w+/=.-]{{{_KEY_LENGTH - 1},}}[\w+/=-]", re.ASCII)
_KNOWN_KEY = re.compile(
    r"(?<![A-Za-z0-9])(?:A[KS]IA[A-Z0-9]{12}|AIza[\w-]{20}|eyJ[\w-]{8}|mfa\.[\w-]{20}|SG\.[\w-]{16}"
    r"|(?:gh[pousr]|github_pat|hf|npm|[prs]k_(?:live|test)|whsec|shpat|dop_v1)_\w{16}"
    r"|(?:glpat|xox[a-z]|xapp|sk-(?:proj|ant)|pypi(?=-Ag))-[\w-]{12}|sk-\w{16}"
    r"|\w{23,28}\.[\w-]{6,7}\.[\w-]{25}"  # Discord's
    rf"|{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}|(?=[A-Fa-f]{{0,20}}\d){_HEX}{{24}})"
)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORDLIKE = re.compile(r"(?=.*[aeiouy])(?!.*[^aeiouy]{5})\D{3,}", re.IGNORECASE).fullmatch
_CREDENTIAL = re.compile(
    r"((?:pass(?:word|wd|phrase)|secret|token|api[ _-]?key)[\"']?(?: ?[:=] ?| is )|\bbearer )"
    r"(?=[^\s\d]{0,40}+\d)(?=\S{0,40}[a-z])\S{6,}+",
    re.IGNORECASE,
)

_DASH = r"\-\u2010-\u2015\uff0d"
_DATE = r"(?:(?:19|20)\d\d[./-][01]?\d[./-][0-3]?\d|[0-3]?\d[./-][0-3]?\d[./-](?:19|20)\d\d)(?![./-]?\d)"
_NUMBER = re.compile(
    r"(?=[\d+(@A-Z])(?<![0-9A-Za-z_$€£¥₹#])(?<!\d[.,])(?:"
    rf"(?P<date>{_DATE}|\d\d?:\d\d(?::\d\d)?)"
    rf"|(?P<sure>@?\+\(?[1-9](?:[ ()./{_DASH}]{{0,3}}\d){{7,16}}|@\d{{7,20}}"
    rf"|(?:\d{{1,3}}[ .-]?)?\(\d{{2,5}}\)[ .-]?\d(?:[ .{_DASH}]?\d){{5,9}}"
    r"|[A-Z]{2}\d\d(?: ?[A-Z\d]{4})(?: ?\d{4}){2,6}(?: ?\d{1,3})?)(?!\d)"  # the last is an IBAN
    rf"|(?:\d[ .-](?!{_DATE}))?\d{{2,}}+"
    rf"(?:(?: - | (?!{_DATE})|[./{_DASH}])\d{{2,}}+(?![:,]\d|[A-Za-z%]))*+(?![A-Za-z_%€]|\.\d))"
)
_GROUP = re.compile(r"\d+")
_THOUSANDS = re.compile(r"\d\d?(?:[ .]\d{3})+|\d{3}(?:[ .]\d{3})*[ .]000|\d+\.\d+|[1-9]\d{0,5}0{6}").fullmatch
_LOCAL_PHONE = re.compile(rf"[2-9]\d\d[{_DASH}](?:0\d{{3}}|\d{{3}}[1-9])").fullmatch
_PHONE_CUE = re.compile(r"\b(?:call|text|tel|phone|cell|mobile|fax|whatsapp|my number)\b\D*$", re.IGNORECASE)


def drop_secrets(text: str, *, keep_gifs: bool = False) -> str:
    """Cleaned chat, or a name, without its secrets and links. Text that has none is returned as it is."""
    # Taking one out can join the halves of another.
    for _ in range(_PASSES):
        if not (signs := _signs(text)) or (marked := _marked(drop_masks(text), signs, keep_gifs)) == text:
            return text
        lines = (" ".join(line.split()) for line in close_gaps(marked).split("\n"))
        text = "\n".join(filter(None, lines))
    return ""


def redact(text: str, mark: str = "…") -> str:
    """Any text with the mark in place of each link, invite and secret, and no other change."""
    for _ in range(_PASSES):
        if not (signs := _signs(text)) or (marked := _marked(text, signs, False)) == text:
            return text
        text = marked.replace(GAP, mark)
    return mark


def _signs(text: str) -> int:
    data = text.encode("utf-8", "replace")
    signs = _KEY if data.translate(_RUNS).find(_LONG_RUN) >= 0 or "PRIVATE KEY" in text else 0
    if ("." in text and _DOT_SIGN(text)) or (":" in text and _COLON_SIGN(text)):
        signs |= _LINK | _ADDRESS
    if 48 in (digits := data.translate(_DIGITS, b" ()./-")):
        signs |= _NUMERAL * (digits.find(b"0000000") >= 0) | _PASSWORD * bool(_PASSWORD_SIGN(digits))
    if len(data) > len(text) and _WIDE_SIGN(text):
        signs |= _LINK | _NUMERAL
    return signs


def _marked(text: str, signs: int, keep_gifs: bool) -> str:
    """Text with a GAP for each secret of the kinds that it shows signs of."""
    if signs & _KEY and "PRIVATE KEY" in text:
        text = _PRIVATE_KEY.sub(GAP, text)
    parts = _KEPT[keep_gifs].split(text) if "<" in text or keep_gifs else [text]
    parts[::2] = [_marked_part(part, signs) for part in parts[::2]]
    return "".join(parts)


def _marked_part(text: str, signs: int) -> str:
    if signs & _LINK:
        text = mark_links(_EMAIL.sub(GAP, text) if "@" in text else text)
    if signs & _ADDRESS and text.count(":") > 1:
        text = _IPV6.sub(GAP, text)
    if signs & _ADDRESS and text.count(".") > 2:
        text = _IPV4.sub(GAP, text)
    if signs & _KEY:
        text = _RUN.sub(lambda run: GAP if _is_key(run[0]) else run[0], text)
    if signs & _PASSWORD:
        text = _CREDENTIAL.sub(rf"\1{GAP}", text)
    return _NUMBER.sub(_marked_number, text) if signs & _NUMERAL else text


def _is_key(run: str) -> bool:
    """Whether a long run of letters, digits and joining marks is a known kind of key, or looks random."""
    if _KNOWN_KEY.search(run):
        return True
    if run.islower() and not _GROUP.search(run) and len(run) < 24:
        return False
    for part in run.split("."):
        pieces = list(_PIECE.finditer(part))
        changes = sum(one.end() == other.start() for one, other in pairwise(pieces))
        unreadable = sum(len(piece[0]) for piece in pieces if not _WORDLIKE(piece[0][:40]))
        varied = len(set(part)) >= 10 and len(part) >= _KEY_LENGTH
        if varied and 2 * unreadable > len(part) and (5 * changes >= len(part) or len(pieces[0][0]) >= 24):
            return True
    return False


def _marked_number(found: re.Match[str]) -> str:
    number = found[0]
    if found["sure"]:
        return "someone" if number[0] == "@" else GAP  # WhatsApp mentions people by their phone numbers
    if found["date"] or len(number) < 7:
        return number
    groups = _GROUP.findall(number)
    digits = sum(map(len, groups))
    if digits > 6 and _PHONE_CUE.search(found.string[max(0, found.start() - 20) : found.start()]):
        return GAP
    if digits < 9 or (number.isdigit() and digits == 9 and number[0] != "0"):
        return GAP if _LOCAL_PHONE(number) else number
    counted = len(groups) > 1 and number[0] != "0" and (
        all(len(group) == 4 and group[:2] in ("19", "20") for group in groups)  # years
        or all(group[-1] == "0" != group[0] for group in groups)
        or all(len(group) <= 2 for group in groups)
    )  # fmt: skip
    return number if counted or _THOUSANDS(number) else GAP
