"""All that can be asked of a chain, for both front ends."""

import asyncio
import dataclasses
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from typing import Any, NamedTuple, TextIO, TypeVar

import numpy as np

from engine.chain import analysis
from engine.chain.bans import bans_of
from engine.chain.generator import Generator, Utterance
from engine.chain.model import Estimate, Model, Score
from engine.chain.view import View
from engine.errors import NoChainError, NoVectorsError, UserError
from engine.keys import ChainKey
from engine.library.cache import ChainCache
from engine.library.limiter import RequestLimiter
from engine.library.loaded import Loaded
from engine.library.topics import on_topic
from engine.library.vectors import load_vectors
from engine.messages import Message
from engine.options import MAX_MODEL_K, Request
from engine.selection import Selection
from engine.store import chains
from engine.store.chains import Origin
from engine.store.database import Database
from engine.text.tokens import GLUE_LEFT, LEXICAL, flags_of, fold, split_text
from engine.vectors.model import Vectors

Result = TypeVar("Result")

_SMALL = 300_000  # tokens, among which even a misspelt word is looked up in a moment


class Stats(NamedTuple):
    messages: int
    sentences: int
    tokens: int
    vocabulary: int
    files: list[str]
    has_vectors: bool
    shape: analysis.Shape | None  # if a k was given


class Source(NamedTuple):
    fragment: str
    origin: Origin


class AsyncVoice:
    """Speaks from the first of `keys` that holds text; `key` then says which. Else raises NoChainError.

    With `member`, `say` and `sources` draw on that verified author's messages alone.
    Banned phrases are never shown. `server` is who asks, for taking turns.
    """

    def __init__(
        self,
        database: Database,
        cache: ChainCache,
        limiter: RequestLimiter,
        choices: Sequence[Selection],
        bans: Iterable[str],
        listener: int | None,
    ) -> None:
        self._database, self._cache, self._limiter = database, cache, limiter
        self._choices = choices
        self._bans = bans_of(frozenset(bans))
        self._server = listener or 0
        self.selection = choices[0]

    @property
    def key(self) -> ChainKey:
        return self.selection.key

    @property
    def member(self) -> int:
        return self.selection.parts[0].member

    @asynccontextmanager
    async def _open(self, settled: bool = False) -> AsyncIterator[Loaded]:
        async with AsyncExitStack() as stack:
            stack.enter_context(self._limiter.admitted(self._server))
            for self.selection in self._choices:  # noqa: B020
                if not self.key.channel:  # every server may speak from it
                    await stack.enter_async_context(self._limiter.at(self.key, self._server))
                try:
                    loaded = await stack.enter_async_context(self._cache.open(self.key, settled))
                    break
                except NoChainError:
                    if self.selection is self._choices[-1]:
                        raise
            yield loaded

    async def _work(self, job: Callable[..., Result], *arguments: Any) -> Result:
        """A server's own chains get one thread between them, so that it cannot take every core."""
        if self.key.channel:
            return await self._limiter.in_thread(self._server, partial(job, *arguments))
        return await asyncio.to_thread(job, *arguments)

    async def _ask(self, question: Callable[[View], Result]) -> Result:
        async with self._open() as loaded:
            return await self._work(question, loaded.chain.view())

    async def say(self, request: Request, count: int = 1, seed: int | None = None) -> list[Utterance]:
        async with self._open() as loaded:
            return await self._say(loaded, request, request.start, count, seed)

    async def answer(self, text: str, request: Request) -> Utterance:
        """A reply to a message, built around its most telling known word."""
        async with self._open() as loaded:
            word = await self._work(loaded.chain.view().telling_word, text, self._bans)
            request = dataclasses.replace(request, start=word, about=bool(word))
            return (await self._say(loaded, request, text, 1, None))[0]

    async def _say(
        self, loaded: Loaded, request: Request, topic: str, count: int, seed: int | None
    ) -> list[Utterance]:
        chain, speaker = loaded.chain, Generator(seed, loaded.said if seed is None else None)
        vectors = await load_vectors(self._database, loaded) if request.about else None

        def speak() -> list[Utterance]:
            view = chain.view(self.member)
            if not view.size:
                raise NoChainError("I have learned nothing from that member here.")
            if vectors:
                return [on_topic(speaker, view, request, self._bans, vectors, topic) for _ in range(count)]
            return [speaker.say(view, request, self._bans) for _ in range(count)]

        # A trip to a thread takes longer than a sentence or three.
        unbounded = self.member or vectors or request.length or request.greedy
        searching = (request.start and chain.size > _SMALL) or not self._bans.ready_for(chain.vocabulary)
        quick = count <= 3 and not (unbounded or searching)
        return speak() if quick else await self._work(speak)

    async def complete(self, prefix: str) -> list[str]:
        """Up to 25 words that start so, commonest first."""
        return await self._ask(lambda view: view.completions(prefix, self._bans))

    async def stats(self, k: int | None = None) -> Stats:
        """A `k` costs a pass over the whole text."""
        async with self._open() as loaded:
            view, state = loaded.chain.view(), loaded.state
            shape = await self._work(analysis.shape, view, k) if k else None
            counts = loaded.chain.rows.present, view.sentences, view.size - view.sentences
            vocabulary = int((view.counts[1:] > 0).sum())
        async with self._database.reading() as reader:
            files = [name for _, _, name in await chains.files(reader, state.id)] if state else []
        return Stats(*counts, vocabulary, files, bool(state and state.vectors), shape)

    async def matrix(self, k: int) -> analysis.Matrix:
        return await self._ask(lambda view: analysis.matrix(view, k))

    async def graph(self, word: str) -> bytes:
        """A PNG."""
        from engine.plots.pictures import draw_graph

        return await draw_graph(*await self._ask(lambda view: analysis.graph(view, word, self._bans)))

    async def sources(self, sentence: str) -> list[Source]:
        """Where the stretches of a generated text stand in the chain as it is now."""
        async with self._open(settled=True) as loaded:
            stretches = await self._work(lambda: analysis.stretches(loaded.chain.view(self.member), sentence))
            keys = [loaded.chain.rows.key_at(position) for _, position in stretches]
            state = loaded.state
        sample = dict.fromkeys(keys, Origin("the built-in sample", None, None))
        origins = await chains.origins(self._database, state.id, keys) if state else sample
        found = zip(stretches, keys, strict=True)
        return [
            Source(text, origins[key])
            for (text, _), key in found
            if key in origins and self._bans.allow(text)
        ]

    async def _with_model(self, question: Callable[[Model], Result]) -> Result:
        def answer(loaded: Loaded) -> Result:
            estimate = loaded.current_estimate() or Estimate(loaded.chain)
            if not loaded.overlaid:
                loaded.estimate = estimate
            return question(Model(loaded.chain.view(), estimate))

        async with self._open() as loaded:
            if loaded.current_estimate() or not loaded.overlaid or loaded.chain.size < _SMALL:
                return await self._work(answer, loaded)
        # A long estimate is worth keeping, so it must be of what is stored.
        async with self._open(settled=True) as loaded:
            return await self._work(answer, loaded)

    async def predict(self, text: str, k: int = MAX_MODEL_K, count: int = 8) -> list[tuple[str, float]]:
        """The likeliest next tokens, with their probabilities. A sentence's end is "(end)"."""
        return await self._with_model(lambda model: model.predict(text, k, count, self._bans))

    async def score(self, text: str, k: int = MAX_MODEL_K) -> Score:
        return await self._with_model(lambda model: model.score(text, k))

    async def perplexity(self, messages: Iterable[Message], k: int = MAX_MODEL_K) -> tuple[float, int, int]:
        """The perplexity, the number of tokens with one end mark a sentence, and how many were unknown."""
        return await self._with_model(lambda model: model.perplexity(messages, k))

    async def _with_vectors(self, question: Callable[[Vectors, Callable[[str], bool]], Result]) -> Result:
        async with self._open() as loaded:
            vectors, view = await load_vectors(self._database, loaded), loaded.chain.view()
            if vectors is None:
                waiting = loaded.state and loaded.state.recipe
                raise NoVectorsError(
                    "The word vectors were discarded with erased text, and are not retrained yet."
                    if waiting
                    else "This chain has no word vectors yet."
                )
            return await self._work(
                question, vectors, lambda word: view.knows(word) and self._bans.allow(word)
            )

    async def similar(self, word: str, count: int = 8) -> list[tuple[str, float]]:
        (folded,) = _words(word, 1)
        return await self._with_vectors(lambda vectors, allowed: vectors.similar(folded, count, allowed))

    async def analogy(self, text: str, count: int = 8) -> list[tuple[str, float]]:
        """Of three words: the first is to the second as the third is to what?"""
        a, b, c = _words(text, 3)
        return await self._with_vectors(lambda vectors, allowed: vectors.analogy(a, b, c, count, allowed))

    async def map(self, text: str = "") -> bytes:
        """A PNG of the given words' neighbourhood, or of the commonest words."""
        from engine.plots.pictures import draw_map

        given = _words(text)

        def choose(vectors: Vectors, allowed: Callable[[str], bool]) -> tuple[list[str], np.ndarray]:
            words = vectors.map_words(given, allowed)
            return words, vectors.matrix[[vectors.row(word) or 0 for word in words]]

        return await draw_map(*await self._with_vectors(choose), given)

    async def export_vectors(self, stream: TextIO) -> None:
        await self._with_vectors(lambda vectors, allowed: vectors.export(stream, allowed))


def _words(text: str, count: int | None = None) -> list[str]:
    words = [fold(token) for token in split_text(text) if flags_of(token) & LEXICAL]
    if count and len(words) != count:
        wanted = "Give one word." if count == 1 else "Give three words, such as: man king woman."
        unspaced = any(flags_of(word) & GLUE_LEFT for word in words)
        raise UserError(wanted + " In Chinese and Japanese, each character counts as one." * unspaced)
    return words
