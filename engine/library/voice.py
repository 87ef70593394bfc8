"""A voice of stored chains: opens them, and asks `engine.voice.Voice` in a thread."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import NamedTuple, TextIO

from engine.chain.analysis import Matrix, Shape
from engine.chain.bans import bans_of
from engine.chain.generator import Utterance
from engine.chain.model import Perplexity, Score
from engine.chain.rows import Filter
from engine.errors import NoChainError
from engine.keys import ChainKey
from engine.library.cache import ChainCache
from engine.library.limiter import RequestLimiter
from engine.library.loaded import Loaded
from engine.library.vectors import load_vectors
from engine.messages import Message
from engine.options import MAX_MODEL_K, Request
from engine.selection import Selection
from engine.store import chains
from engine.store.chains import Origin
from engine.store.database import Database
from engine.voice import Text, Voice, words_of
lazy from engine.plots.pictures import draw_graph, draw_map


class Stats(NamedTuple):
    messages: int
    sentences: int
    tokens: int
    vocabulary: int
    shape: Shape | None  # if a k was given
    files: list[str]
    has_vectors: bool


class Source(NamedTuple):
    fragment: str
    origin: Origin


class AsyncVoice:
    """Speaks from the first of `choices` that holds text, which becomes `selection`."""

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
                    await stack.enter_async_context(self._limiter.turn(self.key, self._server))
                try:
                    loaded = await stack.enter_async_context(self._cache.open(self.key, settled))
                    break
                except NoChainError:
                    if self.selection is self._choices[-1]:
                        raise
            yield loaded

    async def _ask[Result](self, question: Callable[[Voice], Result], vectors: bool = False) -> Result:
        async with self._open() as loaded:
            found = vectors and await load_vectors(self._database, loaded)
            texts = [Text(loaded.chain, Filter(author=self.member))]
            self._state = loaded.state
            return await self._limiter.in_thread(
                self._server,
                lambda: question(Voice(texts, self._bans, found or "This chain has no word vectors yet.")),
            )

    async def say(self, request: Request, count: int = 1, seed: int | None = None) -> list[Utterance]:
        return await self._ask(lambda voice: voice.say(request, count, seed), request.about)

    async def answer(self, text: str, request: Request) -> Utterance:
        return await self._ask(lambda voice: voice.answer(text, request), vectors=True)

    async def complete(self, prefix: str) -> list[str]:
        return await self._ask(lambda voice: voice.complete(prefix))

    async def stats(self, k: int | None = None) -> Stats:
        counts, state = await self._ask(lambda voice: voice.counts(k)), self._state
        async with self._database.reading() as reader:
            files = [name for _, _, name in await chains.files(reader, state.id)] if state else []
        return Stats(*counts, files, bool(state and state.vectors))

    async def matrix(self, k: int) -> Matrix:
        return await self._ask(lambda voice: voice.matrix(k))

    async def graph(self, word: str) -> bytes:
        """A PNG."""
        return await draw_graph(*await self._ask(lambda voice: voice.graph(word)))

    async def sources(self, sentence: str) -> list[Source]:
        async with self._open(settled=True):
            pass
        found = await self._ask(
            lambda voice: [
                (each.text, int(voice.view.rows.keys[each.row])) for each in voice.stretches(sentence)
            ]
        )
        keys, state = [key for _, key in found], self._state
        sample = dict.fromkeys(keys, Origin("the built-in sample", None, None))
        origins = await chains.origins(self._database, state.id, keys) if state else sample
        return [Source(text, origins[key]) for text, key in found if key in origins]

    async def predict(self, text: str, k: int = MAX_MODEL_K, count: int = 8) -> list[tuple[str, float]]:
        return await self._ask(lambda voice: voice.predict(text, k, count))

    async def score(self, text: str, k: int = MAX_MODEL_K) -> Score:
        return await self._ask(lambda voice: voice.score(text, k))

    async def perplexity(self, messages: Iterable[Message], k: int = MAX_MODEL_K) -> Perplexity:
        return await self._ask(lambda voice: voice.perplexity(messages, k))

    async def similar(self, word: str, count: int = 8) -> list[tuple[str, float]]:
        return await self._ask(lambda voice: voice.similar(word, count), vectors=True)

    async def analogy(self, text: str, count: int = 8) -> list[tuple[str, float]]:
        return await self._ask(lambda voice: voice.analogy(text, count), vectors=True)

    async def map(self, text: str = "") -> bytes:
        """A PNG of the given words' neighbourhood, or of the commonest words."""
        given = words_of(text)
        return await draw_map(*await self._ask(lambda voice: voice.map_points(given), vectors=True), given)

    async def export_vectors(self, stream: TextIO) -> None:
        await self._ask(lambda voice: voice.export_vectors(stream), vectors=True)
