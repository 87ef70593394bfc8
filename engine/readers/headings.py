"""Tells a book's headings, contents and rules from its sentences."""

import re

_NUMBER = (
    r"(?:\d+|[IVXLC]+\b|(?i:(?:the )?(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)(?:teen|ty)|twenty|forty|first|second|third|fourth|fifth"
    r"|sixth|seventh|eighth|ninth|tenth|last|перв\w+|втор\w+|трет\w+|четв[её]рт\w+|пят\w+|шест\w+"
    r"|седьм\w+|восьм\w+|девят\w+|десят\w+)\b))"
)
_DIVISION = (
    "Chapter|Book|Part|Volume|Vol\\.|Letter|Act|Scene|Canto|Stave|Section|Adventure"
    "|Глава|Часть|Книга|Том|Chapitre|Livre|Kapitel|Capítulo|Capitolo"
)
# "Chapter 3. The Inn" and "Chapter 3 The Inn" are headings; "Chapter 3 was dull." is a sentence.
_NUMBERED = re.compile(
    rf"(?:{_DIVISION}|{_DIVISION.upper()}) {_NUMBER}(?:$|[.:—–-]| [^a-zа-я])"
    r"|第[\d〇零一二三四五六七八九十百千]{1,8}[回章卷節节部話话](?:\s|$)"
)
_NAMED = re.compile(
    r"(?:(?:table of )?contents|prologue|epilogue|preface|introduction|the end|finis|footnotes|[IVXLC]+"
    r"|оглавление|содержание|пролог|эпилог|конец|目[录錄次])[.:]?",
    re.IGNORECASE,
)
_CONTENTS_ENTRY = re.compile(r"(?:[IVXLC]+\.|\d{1,3}\.?) [A-ZА-Я]")
_COUPLET = re.compile(r"\w{4,12}\u3000+\w{4,12}")  # the title of a chapter in a Chinese novel
_PAGE_NUMBER = re.compile(r"(?:\. ?){4}\s*\d+$")
# The scripts from Hebrew to Hangul have no capitals, so one Latin initial makes no title of them.
_CASELESS = re.compile("[\u0590-\u1cff\u3040-\ud7a3]")
_LETTER = re.compile(r"[^\W\d_]")
_MINOR_WORDS = frozenset("a an and as at by de for from his in of on or or, the to with".split())  # noqa: SIM905
_SPEECH_STARTS = "\"'“‘«„—–-("
_SPEECH_ENDS = "!?…,\"'”’»—-。！？．"
_LONGEST = 90  # characters in a heading that has no number


def is_heading(paragraph: str) -> bool:
    if paragraph[0] in _SPEECH_STARTS:
        return not _LETTER.search(paragraph)
    if starts_chapter(paragraph):
        return len(paragraph) < 300 or len(_NUMBERED.findall(paragraph)) > 2
    if paragraph[-1] in _SPEECH_ENDS:
        return not _LETTER.search(paragraph)
    if len(paragraph) > _LONGEST:
        return (paragraph[-1] != "." or paragraph[:20].isupper()) and _is_contents(paragraph)
    if not _LETTER.search(paragraph) or _NAMED.fullmatch(paragraph) or _PAGE_NUMBER.search(paragraph):
        return True
    if _in_capitals(paragraph) or _COUPLET.fullmatch(paragraph):
        return True
    if paragraph[-1] == ".":
        return bool(_CONTENTS_ENTRY.match(paragraph)) and _is_title(paragraph)
    return _is_title(paragraph) or (paragraph[-1].isalnum() and bool(_CONTENTS_ENTRY.match(paragraph)))


def starts_chapter(text: str) -> bool:
    return _NUMBERED.match(text) is not None


def _is_title(text: str) -> bool:
    words = [word for word in text.split() if word not in _MINOR_WORDS and word[0].isalpha()]
    return bool(words) and all(word[0].isupper() for word in words) and not _CASELESS.search(text)


def _in_capitals(text: str) -> bool:
    return text.isupper() and not _CASELESS.search(text)


def _is_contents(paragraph: str) -> bool:
    """Whether a long paragraph is a table of contents run together, or a title in capitals."""
    if _in_capitals(paragraph) or _PAGE_NUMBER.search(paragraph[-30:]):
        return True
    return paragraph[-1].isalnum() and (
        _is_title(paragraph[:_LONGEST]) or len(_CONTENTS_ENTRY.findall(paragraph)) * 60 > len(paragraph) + 120
    )
