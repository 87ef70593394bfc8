"""Marks what the tokeniser could not tell from the one space-free chunk that it sees at a time."""

import re

# Noncharacters, which no text holds.
ENDS_QUESTION, ENDS_EXCLAMATION, INNER_SPACE = "\ufdd0", "\ufdd1", "\ufdd2"
SOUTHEAST_ASIAN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"

_EYES = "°ʖ‿◕◔ω益ツシ▽∀□ಠಥ•‸﹏＾≧≦◡ᴗᵕ╥Д⊙⌐■̀́͡´・･ー"
_ARM = rf"(?:[^\w\s\"“”«».,!?;:(){INNER_SPACE}]|[_づっつノヽ٩۶و୧୨ᕕᕗᕙᕦᕤง]){{0,6}}"
_INSIDE = rf"(?=[^()（）\n]{{0,14}}[{_EYES}])(?![^()（）\n]{{0,14}}(?:\d|[^\W_ʖ]{{2}}))[^()（）\n]{{1,16}}"
FACE = re.compile(rf"{_ARM}[(（]{_INSIDE}[)）]{_ARM}")
_SPACED_FACE = re.compile(rf"[(（]{_INSIDE}[)）]")
_QUESTION = re.compile(r"(¿[^¿?\n]{1,400}+)\?")
_EXCLAMATION = re.compile(r"(¡[^¡!\n]{1,400}+)!")
_PHRASE_GAP = re.compile(rf" (?:(?<=[{SOUTHEAST_ASIAN}] )(?=\S)|(?<=\S )(?=[{SOUTHEAST_ASIAN}]))")
# A quick sign, in UTF-8, that a text may need marks.
_SIGNS = b"\xc2\xbf", b"\xc2\xa1", b"\xe0\xb8", b"\xe0\xba", b"\xe1\x80", b"\xe1\x9e", b"("


def mark_context(text: str) -> str:
    """Text in which Spanish's closing marks stand out, and so do spaces in emoticons and in Thai."""
    if text.isascii():
        return text
    if "¿" in text:
        text = _QUESTION.sub(rf"\1{ENDS_QUESTION}", text)
    if "¡" in text:
        text = _EXCLAMATION.sub(rf"\1{ENDS_EXCLAMATION}", text)
    if "(" in text:
        text = _SPACED_FACE.sub(lambda face: face[0].replace(" ", INNER_SPACE), text)
    return _PHRASE_GAP.sub(INNER_SPACE, text)


def mark_encoded(texts: list[bytes]) -> list[bytes]:
    """`mark_context` for many texts in UTF-8, of which few need it."""
    foreign = b"".join(text for text in texts if not text.isascii())
    if not (signs := [sign for sign in _SIGNS if sign[0] in foreign and sign in foreign]):
        return texts
    shows = re.compile(b"|".join(map(re.escape, signs))).search
    return [
        mark_context(text.decode()).encode() if not text.isascii() and shows(text) else text for text in texts
    ]
