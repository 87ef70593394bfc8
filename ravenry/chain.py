"""`Chain`: the engine that the bot and the trainer run, for one program's own use."""

import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain as concatenated
from pathlib import Path
from typing import NamedTuple, Self, TypedDict, Unpack, overload

import numpy as np

from engine.chain import chain as indexed
from engine.chain.analysis import Matrix
from engine.errors import UserError
from engine.messages import Message
from engine.options import MAX_COUNT, MAX_K, MAX_MODEL_K, MAX_PARTS, Request, parse_k, parse_number
from engine.readers import Document, read_path, read_stream
from engine.vectors.model import Vectors
from engine.vectors.recipe import Recipe
from engine.voice import NO_VECTORS, Text, Voice
lazy from engine.chain.model import Score
lazy from engine.vectors.word2vec import train
lazy from ravenry import saving

type StrPath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """Those of `markov say`."""

    k: int | str | None
    alpha: float
    words: int | str | tuple[int, int] | None
    greedy: bool
    copies: bool
    about: bool
    seed: int | None
    as_: str
    from_: Mapping[Chain, float] | Sequence[Chain]


class Line(NamedTuple):
    """Of a scene."""

    speaker: str
    text: str

    def __str__(self) -> str:
        return f"{self.speaker}: {self.text}"


class Chain:
    """A Markov chain that serves every order at once. Threads may share it while none changes it.

    Whatever a caller can mend is a `UserError`, whose message says how.
    """

    def __init__(self) -> None:
        self._index = indexed.Chain.of()
        self._vectors: Vectors | None = None

    @classmethod
    def from_text(cls, text: str, format: str = "auto") -> Self:
        """Read a text as a file of it would be read."""
        return cls._of(indexed.Chain.of(_messages_in(text, format)))

    @classmethod
    def from_files(cls, paths: StrPath | Iterable[StrPath], format: str = "auto", field: str = "") -> Self:
        """Read files, folders and archives, in any format that `markov train` takes."""
        listed = [paths] if isinstance(paths, str | os.PathLike) else paths
        documents = concatenated.from_iterable(read_path(Path(path), format, field=field) for path in listed)
        return cls._of(indexed.Chain.of_files(_distinct(documents)))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls._of(*saving.load(Path(path)))

    @classmethod
    def _of(cls, index: indexed.Chain, vectors: Vectors | None = None) -> Self:
        chain = cls.__new__(cls)
        chain._index, chain._vectors = index, vectors
        return chain

    def save(self, path: StrPath) -> None:
        """Write the chain and its vectors to one file, with no trace of what was removed."""
        saving.save(Path(path), self._index.rebuilder()(), self._vectors)

    @property
    def messages(self) -> int:
        """How many paragraphs, lines or chat messages it holds."""
        return int(self._index.view().selected.sum())

    def add(self, text: str, format: str = "auto") -> None:
        """Learn more text. It counts at once."""
        self._index.extend(list(_messages_in(text, format)))
        self._settle()

    def remove(self, text: str, format: str = "auto") -> int:
        """Forget the messages of a text, one copy of each, and return how many. The vectors go too."""
        rows = self._index.rows_saying(message.text for message in _messages_in(text, format))
        if not len(rows):
            raise UserError(
                "The chain holds no such message. Give a whole paragraph or line, as it was added."
            )
        self._index.set_present(rows, False)
        self._vectors = None
        self._settle()
        return len(rows)

    def _settle(self) -> None:
        if self._index.drift > max(100_000, self._index.size // 4):
            self._index = indexed.Chain(self._index.rebuilder()())

    def _voice(self, speaker: str = "") -> Voice:
        return Voice([Text(self._index, speaker=speaker)], vectors=self._vectors or NO_VECTORS)

    @overload
    def say(self, start: str = "", *, n: None = None, **options: Unpack[Options]) -> str: ...
    @overload
    def say(self, start: str = "", *, n: int, **options: Unpack[Options]) -> list[str]: ...
    def say(self, start: str = "", *, n: int | None = None, **options: Unpack[Options]) -> str | list[str]:
        """A new sentence or, with `n`, a list of them. `from_` blends chains in place of this one."""
        request, speaker = _request(start, options), options.get("as_", "")
        voice = _blend(options["from_"], speaker) if "from_" in options else self._voice(speaker)
        said = [each.text for each in voice.say(request, _count(n), options.get("seed"))]
        return said[0] if n is None else said

    @overload
    def reply(
        self, text: str, *, context: Sequence[str] = (), n: None = None, seed: int | None = None
    ) -> str: ...
    @overload
    def reply(
        self, text: str, *, context: Sequence[str] = (), n: int, seed: int | None = None
    ) -> list[str]: ...
    def reply(
        self, text: str, *, context: Sequence[str] = (), n: int | None = None, seed: int | None = None
    ) -> str | list[str]:
        """An answer to a message. `context` is the few messages before it, oldest first."""
        said = [
            each.utterance.text for each in self._voice().replies(text, Request(), context, _count(n), seed)
        ]
        return said[0] if n is None else said

    def speakers(self) -> dict[str, int]:
        """Whom `as_` can name, busiest first, each with their number of words."""
        return {speaker.name: speaker.words for speaker in self._voice().speakers()}

    def scene(self, *speakers: str, about: str = "", n: int = 6, seed: int | None = None) -> list[Line]:
        """A dialogue of `n` lines between two or three speakers."""
        voice = Voice([Text(self._index, speaker=name) for name in speakers or [""]])
        lines = voice.scene(Request(about), _count(n), seed)
        return [Line(voice.imitated[who].name, said.text) for who, said in lines]

    def invent(
        self, start: str = "", *, k: int | None = None, n: int = 5, as_: str = "", seed: int | None = None
    ) -> list[str]:
        """New words in the text's style, or new names if `start` has a capital."""
        return self._voice(as_).invent(start, parse_k(str(k or "auto")), _count(n), seed)

    def predict(self, text: str = "", *, k: int = MAX_MODEL_K, n: int = 8) -> list[tuple[str, float]]:
        """The likeliest next tokens, with their probabilities. A sentence's end is "(end)"."""
        return self._voice().predict(text, _order(k), _count(n))

    def score(self, text: str, *, k: int = MAX_MODEL_K) -> Score:
        """A text's probability, token by token, under interpolated modified Kneser-Ney."""
        return self._voice().score(text, _order(k))

    def perplexity(self, text: str, *, k: int = MAX_MODEL_K, format: str = "auto") -> float:
        """Of a text of any length, read as `from_text` reads it."""
        return self._voice().perplexity(_messages_in(text, format), _order(k)).perplexity

    def matrix(self, k: int = 2) -> Matrix:
        """The order-k counts, as a sparse matrix of states by words."""
        return self._voice().matrix(parse_number("k", str(k), int, 1, MAX_K))

    def train_vectors(
        self, mode: str = "skipgram", *, dimensions: int | None = None, window: int | None = None,
        negatives: int | None = None, epochs: int | None = None, vocabulary: int | None = None,
        sample: float | None = None, threads: int | None = None, seed: int | None = None,
    ) -> None:  # fmt: skip
        """Train word2vec on the text. What is not given adapts to its size."""
        recipe = Recipe(mode, dimensions, window, negatives, epochs, vocabulary, sample, threads, seed)
        view = self._voice().view
        self._vectors = train(view.running_text(), view.word_labels(), recipe)

    def vectors(self) -> tuple[list[str], np.ndarray]:
        """The words, commonest first, and a row of unit length for each."""
        trained = self._voice().vectors
        return list(trained.words), trained.matrix.copy()

    def similar(self, word: str, n: int = 8) -> list[tuple[str, float]]:
        """The nearest words, with their cosines."""
        return self._voice().similar(word, _count(n))

    def analogy(self, a: str, b: str, c: str, n: int = 8) -> list[tuple[str, float]]:
        """`a` is to `b` as `c` is to these words."""
        return self._voice().analogy(f"{a} {b} {c}", _count(n))


def _blend(sources: Mapping[Chain, float] | Sequence[Chain], speaker: str) -> Voice:
    weights = sources if isinstance(sources, Mapping) else dict.fromkeys(sources, 1.0)
    if not 0 < len(weights) <= MAX_PARTS or not all(0 < weight < np.inf for weight in weights.values()):
        raise UserError(f"from_ needs 1 to {MAX_PARTS} chains, each with a weight above 0.")
    return Voice([Text(chain._index, speaker=speaker, weight=weight) for chain, weight in weights.items()])


def _request(start: str, options: Options) -> Request:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"say() got an unexpected keyword argument {min(unknown)!r}")
    typed = {
        name: "-".join(map(str, value)) if isinstance(value, tuple) else str(value)
        for name, value in options.items()
        if value is not None and name not in ("from_", "seed")
    }
    return _parsed(start, options.get("about", False), tuple(typed.items()))


@lru_cache(maxsize=16)
def _parsed(start: str, about: bool, typed: tuple[tuple[str, str], ...]) -> Request:
    return Request(start, about).with_options(dict(typed))


def _count(n: int | None) -> int:
    return 1 if n is None else parse_number("n", str(n), int, 1, MAX_COUNT)


def _order(k: int) -> int:
    return parse_number("k", str(k), int, 0, MAX_MODEL_K)


def _messages_in(text: str, format: str) -> Iterator[Message]:
    documents = read_stream(io.BytesIO(text.encode("utf-8-sig", "replace")), "The text", format)
    return concatenated.from_iterable(document.messages for document in documents)


def _distinct(documents: Iterable[Document]) -> Iterator[list[Message]]:
    """Each file's messages, less those of a file or with an id that came before."""
    files, ids = set[bytes](), set[int]()
    for document in documents:
        messages = []
        for message in document.messages:
            if not message.id or message.id not in ids:
                ids.add(message.id)
                messages.append(message)
        if document.fingerprint and (fingerprint := document.fingerprint()) not in files:
            files.add(fingerprint)
            yield messages
