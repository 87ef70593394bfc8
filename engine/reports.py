"""Results in plain words, for every front end. Each escapes them in its own way."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from engine.messages import Message


class Trained(Protocol):
    """What was learned from a file."""

    name: str
    format: str
    skipped: Counter[str]
    examples: list[Message]
    messages: int
    words: int
    duplicate: bool
    renewed: bool


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def training_report(files: Sequence[Trained]) -> list[str]:
    """A line a file, then a total if there are several."""
    lines = [f"{file.name}: {_outcome(file)}" for file in files]
    learned = [file for file in files if file.messages]
    if len(learned) > 1:
        words = counted(sum(file.words for file in learned), "word")
        lines.append(f"In all: {words} from {counted(len(learned), 'file')}.")
    return lines


def _outcome(file: Trained) -> str:
    if file.duplicate:
        return "already in this chain, so not added again."
    if file.renewed:
        return "already in this chain, and now read again with its speakers."
    if file.format == "skipped":
        return f"skipped ({', '.join(file.skipped)})."
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in file.skipped.most_common() if count)
    read = f"read as {file.format}, {counted(file.messages, 'message')}, {counted(file.words, 'word')}."
    return f"{read} Skipped: {skipped}." if skipped else read


def examples(files: Sequence[Trained]) -> list[str]:
    """A few messages as they were read, so that a misreading is noticed. Each format gets its turn."""
    by_format = {file.format: file for file in reversed(files) if file.examples}
    shown = [each for file in by_format.values() for each in file.examples[: max(1, 3 // len(by_format))]]
    lines = [
        f"{each.speaker}: " * bool(each.speaker) + " / ".join(each.text.splitlines()) for each in shown[:6]
    ]
    return [line if len(line) <= 120 else line[:119] + "…" for line in lines]


def typicality_in_words(typicality: float | None) -> str:
    if typicality is None:
        return "There is too little text here to say how typical that is."
    percent = round(100 * typicality)
    if percent < 1:
        return "Out of place: stranger than almost anything said here."
    verdicts = ((80, "Very typical"), (35, "Typical"), (10, "A little unusual"), (0, "Unusual"))
    verdict = next(verdict for least, verdict in verdicts if percent >= least)
    return f"{verdict}: easier to predict than {min(percent, 99)}% of what is said here."


def forgery_note(speakers: Sequence[tuple[str, str]]) -> str:
    """The label for lines in the voices of a chat's speakers, each given with their file."""
    names = " and ".join(f"“{name}” in {file.rpartition('/')[2]}" for name, file in dict.fromkeys(speakers))
    return f"Generated in the style of {names}. Anyone can forge a file."


LINGERING = "Another program is using the database, so the last traces leave its file when that ends."
