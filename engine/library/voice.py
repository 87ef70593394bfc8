"""A voice of stored chains: opens them, and asks `engine.voice.Voice` in a thread."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import NamedTuple

from engine.chain.bans import Bans
from engine.chain.batch import SLOT_SHIFT
from engine.characters.cast import Imitation, Speaker
from engine.errors import NoChainError, NotSharedError, UnknownWordError
from engine.keys import SAMPLE, ChainKey
from engine.library.cache import ChainCache
from engine.library.filters import files_of, filter_for, place_of
from engine.library.limiter import RequestLimiter
from engine.library.loaded import Loaded
from engine.library.vectors import VectorStore, recipe_of
from engine.selection import Content, Part, Selection
from engine.store import chains, exclusions, sources
from engine.store.chains import ChainState
from engine.store.database import Database
from engine.store.sources import Origin
from engine.vectors.model import Vectors
from engine.voice import NO_VECTORS, Counts, Text, Voice


class Backend(NamedTuple):
    database: Database
    cache: ChainCache
    limiter: RequestLimiter
    vectors: VectorStore


class Listener(NamedTuple):
    """Who will hear a voice."""

    server: int
    imitation: bool = True  # whether the speakers of a chat may be imitated there


class Stats(NamedTuple):
    counts: Counts
    files: list[str]
    has_vectors: bool


class Source(NamedTuple):
    fragment: str
    origin: Origin
    chain: ChainKey


class _Opened(NamedTuple):
    part: Part
    loaded: Loaded
    text: Text


class AsyncVoice:
    """Speaks from the first of `choices` that holds text, which becomes `selection`."""

    def __init__(
        self, backend: Backend, choices: Sequence[Selection], bans: Bans, listener: Listener | None
    ) -> None:
        self._database, self._cache, self._limiter, self._vectors = backend
        self._choices, self._listener = choices, listener
        self._server = listener.server if listener else 0
        self.bans = bans
        self.selection = choices[0]
        self.unshared: list[
            ChainKey
        ] = []  # choices that were passed over because their chat may not speak here
        self.real_speakers: list[
            tuple[str, str]
        ] = []  # of chats, whom it last imitated, each with their file

    @property
    def key(self) -> ChainKey:
        return self.selection.key

    async def ask[Result](self, question: Callable[[Voice], Result], vectors: bool = False) -> Result:
        """Run a question in a thread. Say if it needs the `vectors`."""
        return await self._ask(question, vectors, speakers=True, lenient=False)

    async def sample[Result](
        self, question: Callable[[Voice], Result], vectors: bool = False, speakers: bool = True
    ) -> Result:
        """Like `ask`, for random speech, in which nobody would miss a large chain's last few messages.

        Say if it will not look up `speakers`.
        """
        with suppress(UnknownWordError):  # unless they brought the word that it is to start with
            return await self._ask(question, vectors, speakers, lenient=True)
        return await self._ask(question, vectors, speakers, lenient=False)

    async def _ask[Result](
        self, question: Callable[[Voice], Result], vectors: bool, speakers: bool, lenient: bool
    ) -> Result:
        async with self._open(lenient=lenient) as opened:
            found = await self._vectors_of(opened) if vectors else NO_VECTORS
            named = speakers or any(each.part.speaker for each in opened)
            imitation = await self._imitation(opened) if named else Imitation(allowed=False)

            def run() -> tuple[Result, list[Speaker]]:
                voice = Voice([each.text for each in opened], self.bans, found, imitation, self.key == SAMPLE)
                return question(voice), voice.imitated

            result, imitated = await self._limiter.in_thread(self._server, run)
            names = await self._file_names(opened, {speaker.place for speaker in imitated if speaker.is_real})
            self.real_speakers = [
                (each.name, names.get(each.place, "a file")) for each in imitated if each.is_real
            ]
            return result

    async def stats(self, k: int | None = None) -> Stats:
        async with self._open() as opened:
            counts, places = await self._in_thread(
                opened, lambda voice: (voice.counts(k), voice.file_places())
            )
            state = await self._vector_state(opened[0])
            usable = bool(state and state.vectors and _hears_all_of(opened[0], state))
            return Stats(counts, list((await self._file_names(opened, places)).values()), usable)

    async def sources(self, sentence: str) -> list[Source]:
        found = []
        async with self._open(settled=True) as opened:
            for text, part, row in await self._in_thread(opened, lambda voice: voice.stretches(sentence)):
                loaded = opened[part].loaded
                key, slot = int(loaded.chain.rows.keys[row]), loaded.chain.rows.groups[row] >> SLOT_SHIFT
                state = next(
                    (member.state for member in loaded.members.values() if member.slot == slot), None
                )
                if not state:
                    found.append(Source(text, Origin("the built-in sample", None, None), SAMPLE))
                elif origin := await sources.origin(self._database, state.id, key):
                    found.append(Source(text, origin, state.key))
        return found

    async def _in_thread[Result](self, opened: list[_Opened], question: Callable[[Voice], Result]) -> Result:
        texts = [each.text._replace(speaker="") for each in opened]
        return await self._limiter.in_thread(self._server, lambda: question(Voice(texts, self.bans)))

    @asynccontextmanager
    async def _open(self, settled: bool = False, lenient: bool = False) -> AsyncIterator[list[_Opened]]:
        with self._limiter.admitted(self._server):
            for selection in self._choices:
                async with AsyncExitStack() as stack:
                    try:
                        opened = await self._open_parts(stack, selection, settled, lenient)
                    except NoChainError as error:
                        self.unshared += [selection.key] * isinstance(error, NotSharedError)
                        if selection is self._choices[-1]:
                            raise
                        continue
                    self.selection = selection
                    yield opened
                    return

    async def _open_parts(
        self, stack: AsyncExitStack, selection: Selection, settled: bool, lenient: bool
    ) -> list[_Opened]:
        held, opened = {}, []
        lenient = lenient and all(part.is_whole for part in selection.parts)
        # In one order for everyone, or two blends could each wait for the other's chain.
        for key in sorted({part.key for part in selection.parts}):
            members = frozenset[ChainKey]().union(
                *(part.chains for part in selection.parts if part.key == key)
            )
            held[key] = await stack.enter_async_context(self._cache.open(key, settled, members, lenient))
        for part in selection.parts:
            loaded = held[part.key]
            only = await filter_for(self._database, loaded, part, self._listener and self._server)
            if not loaded.chain.has_view(only):
                await self._limiter.in_thread(self._server, lambda: loaded.chain.view(only))  # noqa: B023
            if not loaded.chain.view(only).size:
                if part.key.is_installed and only.groups is not None:
                    raise NotSharedError(
                        f"“{part.key}” holds only chat, which whoever runs me has not shared here."
                    )
                raise NoChainError("There is no text to speak from yet.")
            opened.append(_Opened(part, loaded, Text(loaded.chain, only, part.speaker, part.weight)))
        return opened

    async def _imitation(self, opened: list[_Opened]) -> Imitation:
        if not any(
            group & Content.EXPORTS for each in opened for group in each.loaded.chain.rows.held_groups
        ):
            return Imitation(allowed=False)
        async with self._database.fast_read() as reader:
            unwilling = await exclusions.forbidding_imitation(reader)
        return Imitation(not self._listener or self._listener.imitation, unwilling)

    async def _vector_state(self, opened: _Opened) -> ChainState | None:
        key, members = opened.part.key, opened.loaded.members
        return members[key].state if key in members else await chains.state_of(self._database, key)

    async def _vectors_of(self, opened: list[_Opened]) -> Vectors | str:
        """Those of the heaviest part, or why there are none."""
        heaviest = max(opened, key=lambda each: each.part.weight)
        if not (state := await self._vector_state(heaviest)) or not state.recipe:
            return NO_VECTORS
        if not _hears_all_of(heaviest, state):
            return "The word vectors were trained on text that may not speak here."
        if vectors := await self._vectors.load(heaviest.loaded, state):
            return vectors
        cause = (
            "were damaged" if state.vectors or not state.forgotten else "went with the text that was erased"
        )
        return f"The word vectors {cause}. A running bot trains them again within minutes."

    async def _file_names(self, opened: list[_Opened], places: set[int]) -> dict[int, str]:
        members = [member for each in opened for member in each.loaded.members.values() if places]
        files = [file for member in members for file in await files_of(self._database, member)]
        return {place: file.name for file in files if (place := place_of(file)) in places}


def _hears_all_of(opened: _Opened, state: ChainState) -> bool:
    """Whether all the text that the vectors were trained on may speak here."""
    part, only = opened.part, opened.text.filter
    if not part.server:
        return only.groups is None and not only.hidden
    return recipe_of(state)[1] <= {scope.key.channel for scope in part.scopes if scope.content == Content.ALL}
