"""What a user may ask of a sentence, checked once for every front end."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from engine.errors import UserError

MAX_K = 16
MAX_MODEL_K = 4  # of the smoothed models: 5-grams
MAX_WORDS = 300
MAX_COUNT = 100_000  # results at once, outside Discord
MAX_PARTS = 5  # of a blend
MAX_START = 500  # characters

SAY_OPTIONS = ("k", "alpha", "words", "n", "greedy", "copies", "as", "from")

_UNITS = {"y": 365 * 86400, "w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}
_YES, _NO = ("yes", "y", "on", "true", "1"), ("no", "n", "off", "false", "0")
_OPTION = re.compile(
    r"(?<!\S)(?P<name>[A-Za-z]+)(?P<gap> ?)= ?"
    r'(?P<value>["“][^"”]*["”]|\d+ ?[-–] ?\d+\S*|(?:\S+:[\d.]+, (?![A-Za-z]+ ?=))*\S*)'
)
# Nobody thinks of quoting these names, and their first word would be no name by itself.
_TITLED = (
    r"(?:(?i:mrs?|ms|dr|the)\.? (?![A-Za-z]+=)"
    r"|(?:Miss|Sir|Ser|Lady|Lord|King|Queen|Prince(?:ss)?) (?=[A-Z]))[^\s,]+"
)
_TITLED_OPTION = re.compile(rf"(?<!\S)((?i:as|speaker)=)({_TITLED})")
_NAME = re.compile(rf'["“]([^"“”]+)["”]|({_TITLED}|[^\s,]+)')
_QUOTED = re.compile(r'["“«]([^"“”»]+)["”»]')


def bare(text: str) -> str:
    """A typed word or number, less what a phone's keyboard adds."""
    return text.strip().rstrip(".,;!").lower()


def parse_number[Number: (int, float)](
    name: str, text: str, kind: Callable[[str], Number], low: Number, high: Number
) -> Number:
    try:
        value = kind(bare(text).replace(",", "."))
    except ValueError:
        value = None
    if value is None or not low <= value <= high:
        what = "a whole number" if kind is int else "a number"
        raise UserError(f"{name} must be {what} from {low:,.10g} to {high:,.10g}, not “{text[:20]}”.")
    return value


def parse_switch(name: str, text: str) -> bool:
    answer = bare(text)
    if answer not in _YES + _NO:
        raise UserError(f"{name} must be yes or no, not “{text[:20]}”.")
    return answer in _YES


def split_options(text: str, names: Collection[str]) -> tuple[str, dict[str, str]]:
    """Takes each name=value out of typed text. Returns the rest, and the values by lower-case name."""
    options: dict[str, str] = {}

    def take(match: re.Match[str]) -> str:
        name = match["name"].lower()
        if name not in names:
            if match["gap"] or not match["value"]:
                return match[0]
            raise UserError(f"There is no option “{name[:20]}”. The options are {', '.join(names)}.")
        options[name] = match["value"].strip('"“”')
        return ""

    rest = " ".join(_OPTION.sub(take, _TITLED_OPTION.sub(r'\1"\2"', text)).split())
    return quoted[1] if (quoted := _QUOTED.fullmatch(rest)) else rest, options


def split_names(text: str) -> list[str]:
    """Names between commas or, without any, between spaces."""
    if "," in text:
        return [name for part in text.split(",") if (name := part.strip().strip('"“”'))]
    return [quoted or plain for quoted, plain in _NAME.findall(text) if plain not in ("and", "&")]


def parse_k(text: str) -> int | None:
    """None stands for `auto`."""
    try:
        return None if bare(text) == "auto" else parse_number("k", text, int, 1, MAX_K)
    except UserError:
        raise UserError(f"k must be auto or a whole number from 1 to {MAX_K}, not “{text[:20]}”.") from None


def parse_alpha(text: str) -> float:
    return parse_number("alpha", text, float, 0.0, 1.0)


def parse_length(text: str) -> tuple[int, int]:
    least, dash, most = text.replace("–", "-").partition("-")
    try:
        low, high = (
            parse_number("words", part, int, 1, MAX_WORDS) for part in (least, most if dash else least)
        )
    except UserError:
        raise UserError(
            f"words must be a length from 1 to {MAX_WORDS}, such as 15, or a range, such as 10-20; "
            f"not “{text[:20]}”."
        ) from None
    return min(low, high), max(low, high)


def parse_duration(text: str, name: str = "since") -> int:
    """Seconds, from a span such as 90s, 30m, 2h, 7d or 1w."""
    unit = _UNITS.get(bare(text)[-1:])
    try:
        if unit:
            return round(parse_number("since", bare(text)[:-1], float, 0.01, 100_000) * unit)
    except UserError:
        pass
    raise UserError(f"{name} must be a span such as 30m, 2h or 7d, not “{text[:20]}”.")


def format_duration(seconds: int) -> str:
    return next(
        f"{seconds // size}{unit}" for unit, size in _UNITS.items() if seconds % size == 0 and unit != "w"
    )


@dataclass(frozen=True)
class Request:
    start: str = ""  # the words to start with or, with `about`, to build around
    about: bool = False
    k: int | None = None  # None varies the context length
    alpha: float = 0.0
    length: tuple[int, int] | None = None  # the least and the most words
    greedy: bool = False
    copies: bool = False
    strict: bool = False  # a real person's voice: the given words must be a phrase of the text
    room: int = 1 << 30  # characters past which no more sentences are added, as they could not be shown

    def __post_init__(self) -> None:
        if len(self.start) > MAX_START:
            raise UserError(f"That is too long to start from. Give at most {MAX_START} characters.")
        if self.about and not self.start.strip():
            raise UserError("Give a word or two to talk about.")

    @property
    def is_plain(self) -> bool:
        """Whether it asks for the plain chain of one order, and not for the best of many splices."""
        return bool(self.k or self.alpha or self.greedy or self.copies)

    def with_options(self, options: dict[str, str]) -> Request:
        """Applies typed values of SAY_OPTIONS; `n`, `as` and `from` are the caller's."""
        return replace(
            self,
            k=parse_k(options["k"]) if "k" in options else self.k,
            alpha=parse_alpha(options["alpha"]) if "alpha" in options else self.alpha,
            length=parse_length(options["words"]) if "words" in options else self.length,
            greedy=parse_switch("greedy", options["greedy"]) if "greedy" in options else self.greedy,
            copies=parse_switch("copies", options["copies"]) if "copies" in options else self.copies,
        )


@dataclass(frozen=True)
class Criteria:
    """Which messages to forget: those that match all that is given."""

    author: int = 0
    seconds: int = 0  # the last so many
    file: str = ""
    text: str = ""  # a phrase that they hold
    speaker: str = ""

    def __bool__(self) -> bool:
        return any(vars(self).values())


def parse_blend(text: str) -> list[tuple[str, float]]:
    """Names with their weights, from a list such as `a:3,b:1`."""
    parts = []
    for entry in filter(None, map(str.strip, text.split(","))):
        name, colon, weight = entry.rpartition(":")
        parts.append(
            (name.strip(), parse_number("A weight", weight, float, 0.01, 1000.0)) if colon else (entry, 1.0)
        )
    if not 0 < len(parts) <= MAX_PARTS:
        raise UserError(f"from needs 1 to {MAX_PARTS} sources, with weights if you like: from=a:3,b:1")
    return parts
