"""Cuts one space-free chunk of text into tokens, and describes each token.

A punctuation token remembers which neighbour it touched, as a control character before its text. That tells
an opening quote from a closing one, and lets any stitched sequence be spaced as its writers spaced it.
"""

import re
import unicodedata

import regex
lazy from icu4py.breakers import WordBreaker

from engine.text.classes import mark_class, word_class
from engine.text.context import (
    ENDS_EXCLAMATION,
    ENDS_QUESTION,
    FACE,
    INNER_SPACE,
    SOUTHEAST_ASIAN,
    mark_context,
)
from engine.text.patterns import brief

BEFORE, AFTER, BETWEEN = "\x01", "\x02", "\x03"
APART = "\x05"  # touches neither, as in French
CLOSING = "\x06"  # the end of a Spanish question or exclamation
_ROLES = BEFORE + AFTER + BETWEEN + APART + CLOSING

# A token's flags. The bits from CLASS_SHIFT hold its word class, and those from PAIR_SHIFT up the number of
# its kind of quote or bracket.
WORD = 1  # counts towards a sentence's length: a word, number or emoji
LEXICAL = 2  # has a letter or a digit
GLUE_LEFT = 4
GLUE_RIGHT = 8
TERMINAL = 16  # may end a sentence
PERIOD = 32  # ends one even before a small letter
LOWER = 64  # starts with a small letter
UPPER = 128  # starts with a capital
OPENS = 256
CLASS_SHIFT, PAIR_SHIFT = 9, 15

QUOTES = [
    *map(tuple, ['""', "''", "«»", "»«", "‹›", "›‹", "„“", "“”", "‘’", "「」", "『』"]),
    *[("« ", " »"), ("¿", "?"), ("¡", "!")],
]
INVERTED = len(QUOTES) - 1  # the number of the first of Spanish's two pairs
PAIRS = [(pair[0], pair[1]) for pair in [*QUOTES, "()", "[]", "{}", "（）", "《》", "【】"]]
PAIRS += [(mark, mark) for mark in ["*", "**", "***", "_", "__", "~~", "`", "||"]]
_OPENERS = {pair[0]: number for number, pair in enumerate(PAIRS, 1)}
_CLOSERS = {pair[1]: number for number, pair in enumerate(PAIRS, 1) if pair[1] not in "?!"}
_CLOSING = {ENDS_QUESTION: CLOSING + "?", ENDS_EXCLAMATION: CLOSING + "!"}

_ABBREVIATIONS = frozenset(
    "mr mrs ms dr st prof sr jr messrs mme mlle capt col gen lt sgt rev hon esq mt vs etc viz cf vol "  # noqa: SIM905
    "e.g i.e a.m p.m ph.d т.е т.д т.п ул гг".split()
)
_CJK = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
# French and Italian words that lose their vowel before another.
_ELIDED = (
    "[cdjlmnst]|(?:jus|lors|puis|quoi|quel)?qu|(?:a|da|de|ne|su|que|co)ll|un|quest|com|cos|dov|anch|senz"
)
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}\u200c\u200d]--[{_CJK}]]"
_PIECES = brief(
    rf"""(?V1x)
    ( <a?:\w+:\d+> | (?<!\w):[a-zA-Z]\w+:(?!\w)                        # custom emoji, :shortcode:
    | (?=\p{{Extended_Pictographic}}|\p{{Regional_Indicator}}|[0-9\#*]\ufe0f?\u20e3)\X
    | [:;=]['\-]?(?:[()]+|[DPpO/|])(?![\w/]) | <3(?!\w)                # emoticons
    | (?<![\p{{L}}'’])(?i:{_ELIDED})['’](?=(?i:[aeiouhàâéèêëîïôùûœæìò]|y\b))
    | [\p{{Katakana}}ー]+ | [{_CJK}]\p{{M}}*
    | (?: [@\#\p{{Sc}}] | ^(?:--?(?![A-Z][a-z])|[~.]?/|\.) | '(?=(?i:tis|twas|twere|twill|em|til)\b) )?
      {_LETTER}+
      (?: (?: [\-'./:@=+&~\\] | _+ | :// | (?<=\d),(?=\d) ) {_LETTER}+ )*
      (?: \(\) | \+\+ | (?<=\d)% | (?<=^[^']*(?:s|in))' )?
    )
    | ( \.{{2,}} | -{{2,}} | [!?]+ | \*{{1,3}} | __? | ~~ | \|\| | \X )
    """,
    "findall",
)
# The commonest shapes that `_PIECES`, which is slow, would take as one word and perhaps a mark.
_PLAIN = re.compile(r"([@#]?[A-Za-z0-9]+(?:(?:[-./]|'(?![aeiouhyAEIOUH]))[A-Za-z0-9]+)*)([,;:!?]?)").fullmatch
_QUOTED = re.compile(
    r"([“\"]?)([A-Za-z]+(?:(?:-|['’](?![aeiouhyAEIOUHY]))[A-Za-z]+)*)([.,;:!?]?)([”\"]?)"
).fullmatch
_IS_ELIDED = re.compile(rf"(?i:{_ELIDED})['’]").fullmatch
_SOUTHEAST_ASIAN = re.compile(f"([{SOUTHEAST_ASIAN}]+|{INNER_SPACE})")
_ASCII_FACE = re.compile(
    r"([-^>T;ox*@=uO0])_+([-^<T;ox*@=uO0])|\\o/|[(]?\^[-.ow_]?\^[)]?|>[.:][<(]|D:|</3"
).fullmatch
# Outside a quotation's end, where German has “, these are typewriter marks; and ’ stays in an elision.
_CURLY = re.compile(
    rf"(?<![\w.,!?…])“|“(?=\w)|”|‘|ʼ|(?<!\w)(?i:{_ELIDED})’(?=(?i:[aeiouhàâéèêëîïôùûœæìò]|y\b))|’"
)
_HAS_CJK = brief(rf"[{_CJK}\u3001-\u303f\uff01-\uff65]", "search")
_IS_UNSPACED = brief(rf"[{_CJK}{SOUTHEAST_ASIAN}\u3001-\u303f]|(?![\p{{L}}\p{{N}}])[\uff01-\uff65]", "match")
_HAS_LETTER = brief(r"[\p{L}\p{N}]", "search")
_INITIALS = brief(r"(?:\p{Lu}\.)*\p{Lu}", "fullmatch")
_IS_TERMINAL = brief(r"[\p{Sentence_Terminal}…]+", "fullmatch")
_IS_EMOJI = brief(r"\p{Extended_Pictographic}|\p{Regional_Indicator}", "match")
_NAMED_EMOJI = re.compile(r"<a?:\w+:\d+>|:\w{2,}:").fullmatch
_INNER_APOSTROPHE = regex.compile(r"(?<=\p{Latin})[’ʼ](?=\p{Latin})")
_EMOJI_STYLES = dict.fromkeys([0xFE0F, *range(0x1F3FB, 0x1F400)])  # "in colour", and the skin tones
_FOLDED = {**_EMOJI_STYLES, ord("’"): "'"}
_STRAIGHT = {"’": "'", "‘": "'", "ʼ": "'", "“": '"', "”": '"'}
_UNSEEN = dict.fromkeys([0xFEFF, 0xAD])


def split_chunk(chunk: str) -> list[str]:
    """The tokens of a run of text that holds no ASCII space."""
    if chunk.isascii():
        if chunk.isalnum():
            return [chunk]
        if chunk[-1] in ",;:!?" and chunk[:-1].isalnum():
            return [chunk[:-1], AFTER + chunk[-1]]
        if chunk[-1] == "." and chunk[:-1].isalnum():
            return [chunk] if _takes_period(chunk[:-1]) else [chunk[:-1], AFTER + "."]
        if plain := _PLAIN(chunk):
            return [plain[1], AFTER + plain[2]] if plain[2] else [chunk]
        return [chunk] if _ASCII_FACE(chunk) else _split_quoted(chunk) or _split(chunk, False)
    if tokens := _split_quoted(chunk):
        return tokens
    chunk = unicodedata.normalize("NFC", chunk)
    if face := FACE.search(chunk):
        around = chunk[: face.start()], chunk[face.end() :]
        before, after = (split_chunk(part) if part else [] for part in around)
        after = [token.replace(APART, AFTER) for token in after]
        return [*before, face[0].replace(INNER_SPACE, " "), *after]
    if len(parts := _SOUTHEAST_ASIAN.split(chunk)) > 1:
        return [
            token for place, part in enumerate(parts) if part for token in _split_unspaced(part, place % 2)
        ]
    if _HAS_CJK(chunk):
        chunk = _INNER_APOSTROPHE.sub("'", chunk)
        return [token for part in chunk.split() for token in _split(part, True)]
    chunk = _CURLY.sub(lambda mark: _STRAIGHT.get(mark[0], mark[0]), chunk.translate(_UNSEEN))
    return [token for part in chunk.split() for token in _split(part, False)]


def _split_quoted(chunk: str) -> list[str]:
    """The commonest shape in a book's dialogue, or nothing."""
    if not (found := _QUOTED(chunk)):
        return []
    opening, word, mark, closing = found.groups()
    word = word.replace("’", "'")
    tokens = [word + mark] if mark == "." and _takes_period(word) else [word, AFTER + mark][: 1 + bool(mark)]
    return [BEFORE + '"'] * bool(opening) + tokens + [AFTER + '"'] * bool(closing)


def _split_unspaced(part: str, is_script: int) -> list[str]:
    """Thai, Lao, Khmer and Burmese are cut by ICU's dictionaries. A space between phrases is a token."""
    if not is_script:
        return split_chunk(part)
    return [BETWEEN + " "] if part == INNER_SPACE else list(WordBreaker(part, "th"))


def split_text(text: str) -> list[str]:
    return [token for chunk in mark_context(text).split() for token in split_chunk(chunk)]


def _takes_period(word: str) -> bool:
    return word.lower() in _ABBREVIATIONS or (word.isupper() and word != "I" and bool(_INITIALS(word)))


def _split(chunk: str, cjk: bool) -> list[str]:
    pieces = _PIECES(chunk)
    words = [place for place, (word, _) in enumerate(pieces) if word]
    if not words:
        return _split_marks(chunk, [mark for _, mark in pieces], cjk)
    tokens: list[str] = []
    for place, (word, mark) in enumerate(pieces):
        if word:
            tokens.append(word)
        elif mark in _CLOSING:
            tokens.append(_CLOSING[mark])
        elif mark == "." and place and _takes_period(pieces[place - 1][0]):
            tokens[-1] += "."
        elif place < words[0]:
            tokens.append(_role(mark, BEFORE, cjk) + mark)
        elif place > words[-1]:
            tokens.append(_role(mark, AFTER, cjk) + mark)
        elif mark in "\"'" or (mark in _OPENERS and mark in _CLOSERS and _is_open(tokens, mark)):
            opening = not _is_open(tokens, mark) and (cjk or pieces[place - 1][1] in ("--", "—", ":", "("))
            tokens.append((BEFORE if opening else AFTER) + mark)
        else:
            tokens.append(_role(mark, BETWEEN, cjk) + mark)
    return tokens


def _split_marks(chunk: str, marks: list[str], cjk: bool) -> list[str]:
    """A chunk without a word is a symbol of its own, unless it is stray sentence punctuation."""
    if chunk == "«":
        return [BEFORE + "« "]
    if chunk[0] == "»" and not chunk[1:].strip(",.;)"):
        return [AFTER + " »", *(AFTER + mark for mark in marks[1:])]
    if chunk == ";" or not chunk.strip("!?"):
        return [APART + chunk]
    if marks[-1] in _CLOSING:
        return [*(AFTER + mark for mark in marks[:-1]), _CLOSING[marks[-1]]]
    if cjk or chunk in ('"', "(", ")") or (chunk[0] in ",.;!?" and not chunk.strip(",.;!?\"'")):
        return [_role(mark, AFTER, cjk) + mark for mark in marks]
    return [chunk]


def _is_open(tokens: list[str], mark: str) -> bool:
    recent = tokens[-40:]
    return recent.count(BEFORE + mark) > recent.count(AFTER + mark)


def _role(mark: str, by_position: str, cjk: bool) -> str:
    opens, closes = mark in _OPENERS, mark in _CLOSERS
    if cjk and (opens or not closes) and mark != '"':
        return BEFORE if (opens and not closes) or mark == "“" else BETWEEN
    return by_position if opens == closes else BEFORE if opens else AFTER


def text_of(token: str) -> str:
    return token.lstrip(_ROLES)


def fold(token: str) -> str:
    """The form in which a word is looked up, whatever its case or style."""
    folded = token.lower() if token.isascii() else token.casefold().translate(_FOLDED) or token
    return folded[:-1] if folded[-1:] == "." and folded[0].isalpha() else folded


def flags_of(token: str) -> int:
    if not token:
        return 0
    flags = _shape_of(token)
    kind = mark_class(token[1:], flags & TERMINAL != 0) if token[0] < " " else word_class(token)
    return flags | kind << CLASS_SHIFT


def _shape_of(token: str) -> int:
    first = token[0]
    if first not in _ROLES:
        if first >= "\u0e00" and _IS_UNSPACED(first):
            return WORD | LEXICAL | GLUE_LEFT | GLUE_RIGHT
        if token[-1] in "'’" and _IS_ELIDED(token):
            return WORD | LEXICAL | GLUE_RIGHT | (LOWER if first.islower() else UPPER)
        if first.isalnum() or (first not in "<:;=" and _HAS_LETTER(token)):
            return WORD | LEXICAL | (LOWER if first.islower() else UPPER if first.isupper() else 0)
        return WORD if _HAS_LETTER(token) or _IS_EMOJI(token) else 0
    mark = token[1:]
    if first == APART:
        return TERMINAL * (mark != ";")
    if first == CLOSING:
        return GLUE_LEFT | TERMINAL | (INVERTED + (mark == "!")) << PAIR_SHIFT
    flags = (0 if first == BEFORE else GLUE_LEFT) | (0 if first == AFTER else GLUE_RIGHT)
    if first == BEFORE and mark in _OPENERS:
        return flags | OPENS | _OPENERS[mark] << PAIR_SHIFT
    if first == AFTER and mark in _CLOSERS:
        return flags | _CLOSERS[mark] << PAIR_SHIFT
    if first != BEFORE and _IS_TERMINAL(mark):
        return flags | TERMINAL | (PERIOD if token == AFTER + "." else 0)
    return flags


def is_emoji(token: str) -> bool:
    """Whether a token is a picture: one of Unicode's, a server's own, or one named between colons."""
    return bool(_IS_EMOJI(token) or _NAMED_EMOJI(token))
