"""Works out which of a book's names belong to one person."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from engine.characters.lexicon import GENDERS, MARRIED, SAME_TITLE, TITLES, Gender, plain

_OFTEN = 4  # tags, from which a name is one that the narrator goes on using for somebody


@dataclass(eq=False)
class Name:
    """One way of naming somebody, such as "Mr. Darcy", "Darcy" or "the raven master"."""

    text: str
    mentions: int = 0
    tags: int = 0  # times that a dialogue tag gives it
    pronouns: Gender = Gender.UNKNOWN  # that mostly follow it
    answers: Counter[Name] = field(default_factory=Counter)  # names in the tags of neighbouring paragraphs

    def __post_init__(self) -> None:
        words = [plain(word) for word in self.text.split()]
        self.described = words[0] == "the"
        words = words[self.described :]
        titled = len(words) > 1 and not self.described
        self.title = SAME_TITLE.get(words[0], words[0]) if titled and words[0] in TITLES else ""
        self.words = words[bool(self.title) :]

    @property
    def gender(self) -> Gender:
        return GENDERS.get(self.words[-1] if self.described else self.title, self.pronouns)


class Person:
    def __init__(self) -> None:
        self.names: list[Name] = []

    @property
    def gender(self) -> Gender:
        weight = sum(name.gender * name.mentions * (10 if name.title else 1) for name in self.names)
        return Gender((weight > 0) - (weight < 0))

    @property
    def spellings(self) -> list[str]:
        """The name to show, and then the others. It is the fullest of those in common use."""
        usual = max(name.mentions for name in self.names)
        ranked = sorted(self.names, key=lambda name: (-name.mentions, name.text))
        common = [name for name in ranked if 4 * name.mentions >= usual]
        best = max(common, key=lambda name: (not name.described, len(name.words), bool(name.title)))
        return [best.text, *(name.text for name in ranked if name is not best)]


def group_names(names: list[Name]) -> list[Person]:
    """Each name joins the one person with a fuller name that holds it, if there is clearly one."""
    first_names = _first_names(names)

    def order(name: Name) -> tuple[bool, int, bool, bool, int, str]:
        given = name.words[0] in first_names
        return (
            name.described,
            -len(name.words),
            not given,
            bool(name.title) == given,
            -name.mentions,
            name.text,
        )

    people: list[Person] = []
    by_word: defaultdict[str, dict[Person, None]] = defaultdict(dict)
    for name in sorted(names, key=order):
        given = name.words[0] in first_names
        claims = {person: _claim(person, name, given) for person in by_word[name.words[-1]]}
        person = max(claims, key=claims.__getitem__, default=None)
        if person is None or claims[person] <= 2 * (sum(claims.values()) - claims[person]):
            people.append(person := Person())
        person.names.append(name)
        for word in [name.title, *name.words]:
            by_word[word][person] = None
    return people


def _first_names(names: list[Name]) -> set[str]:
    """Words that start a full name more often than they end one or follow a title such as Mr."""
    balance: Counter[str] = Counter()
    for name in names:
        if len(name.words) > 1 and not name.described:
            balance[name.words[0]] += name.mentions
            balance[name.words[-1]] -= name.mentions
        elif name.title in ("mr", "mrs", "dr", "colonel", "captain"):
            balance[name.words[0]] -= name.mentions
    return {word for word, count in balance.items() if count > 0}


def _claim(person: Person, name: Name, given: bool) -> int:
    """How often the person is called by a name that holds this one; 0 if it cannot be theirs."""
    if name.gender * person.gender < 0 or any(_converse(name, other) for other in person.names):
        return 0
    if name.described:
        holders = [
            other
            for other in person.names
            if name.words in ([other.title], other.words)
            or (other.described and other.text[4].isupper() and other.words[-len(name.words) :] == name.words)
        ]
        return sum(other.mentions for other in holders)
    holders = [other for other in person.names if set(name.words) <= set(other.words)]
    titles = {other.title for other in person.names} - {""}
    if (
        name.title
        and titles - {name.title}
        and "mr" not in (name.title, *titles)
        and not given
        and name.title not in titles
    ):
        return 0  # Captain Morstan is not Miss Morstan
    if len(name.words) == 1 and not given:
        if name.title and name.title not in titles:
            # "Mr. Emerson" is the father of a George Emerson whom the narrator calls George.
            called_otherwise = name.tags >= _OFTEN and any(other.tags >= _OFTEN for other in person.names)
            if name.title in MARRIED or called_otherwise or (titles and (name.tags or titles & MARRIED)):
                return 0
        elif not name.title and person.gender == Gender.FEMALE and name.gender != Gender.FEMALE:
            holders = [other for other in holders if other.title not in (*MARRIED, "miss")]
    elif titles and name.title and (name.title in MARRIED) != bool(titles & MARRIED):
        return 0
    return sum(other.mentions for other in holders)


def _converse(name: Name, other: Name) -> bool:
    """Whether one answers the other too often for them to be the same person."""
    return name.answers[other] >= max(3, min(name.tags, other.tags) / 4)
