"""Results in plain words, for both front ends. Each escapes them in its own way."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from engine.chain.model import Score
    from engine.store.files import File


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def training_report(files: list[File]) -> list[str]:
    """A line a file, then a total if there are several."""
    lines = [f"{file.name}: {_outcome(file)}" for file in files]
    learned = [file for file in files if file.messages]
    if len(learned) > 1:
        words = counted(sum(file.words for file in learned), "word")
        lines.append(f"In all: {words} from {counted(len(learned), 'file')}.")
    return lines


def _outcome(file: File) -> str:
    if file.duplicate:
        return "already in this chain, so not added again."
    if file.format == "skipped":
        return f"skipped ({', '.join(file.skipped)})."
    skipped = ", ".join(f"{count:,} {reason}" for reason, count in file.skipped.most_common() if count)
    read = f"read as {file.format}, {counted(file.messages, 'message')}, {counted(file.words, 'word')}."
    return f"{read} Skipped: {skipped}." if skipped else read


def typicality_in_words(score: Score) -> str:
    if score.typicality is None:
        return "There is too little text here to say how typical that is."
    percent = round(100 * score.typicality)
    if percent < 1:
        return "Out of place: stranger than almost anything said here."
    verdicts = ((80, "Very typical"), (35, "Typical"), (10, "A little unusual"), (0, "Unusual"))
    verdict = next(verdict for least, verdict in verdicts if percent >= least)
    return f"{verdict}: easier to predict than {min(percent, 99)}% of what is said here."
