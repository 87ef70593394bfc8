"""What a user may ask of a sentence, checked once for every front end."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from engine.errors import UserError

MAX_K = 16
MAX_MODEL_K = 4  # of the smoothed models: 5-grams
MAX_WORDS = 300
MAX_START = 500  # characters

SAY_OPTIONS = ("k", "alpha", "words", "n", "greedy", "copies")

_YES, _NO = ("yes", "y", "on", "true", "1"), ("no", "n", "off", "false", "0")
_OPTION = re.compile(
    r'(?<!\S)(?P<name>[A-Za-z]+)(?P<gap> ?)= ?(?P<value>["“][^"”]*["”]|\d+ ?[-–] ?\d+\S*|\S*)'
)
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

    rest = " ".join(_OPTION.sub(take, text).split())
    return quoted[1] if (quoted := _QUOTED.fullmatch(rest)) else rest, options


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


def parse_duration(text: str) -> int:
    """Seconds, from a span such as 90s, 30m, 2h, 7d or 1w."""
    unit = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}.get(bare(text)[-1:])
    try:
        if unit:
            return round(parse_number("since", bare(text)[:-1], float, 0.01, 100_000) * unit)
    except UserError:
        pass
    raise UserError(f"since must be a span such as 30m, 2h or 7d, not “{text[:20]}”.")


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

    def __post_init__(self) -> None:
        if len(self.start) > MAX_START:
            raise UserError(f"That is too long to start from. Give at most {MAX_START} characters.")
        if self.about and not self.start.strip():
            raise UserError("Give a word or two to talk about.")

    def with_options(self, options: dict[str, str]) -> Request:
        """Applies typed values of SAY_OPTIONS; `n` is the caller's."""
        return replace(
            self,
            k=parse_k(options["k"]) if "k" in options else self.k,
            alpha=parse_alpha(options["alpha"]) if "alpha" in options else self.alpha,
            length=parse_length(options["words"]) if "words" in options else self.length,
            greedy=parse_switch("greedy", options["greedy"]) if "greedy" in options else self.greedy,
            copies=parse_switch("copies", options["copies"]) if "copies" in options else self.copies,
        )
