"""All that can be asked of a selection of messages. The bot, the terminal and `ravenry.Chain` ask it here."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain as concatenated
from itertools import zip_longest
from typing import NamedTuple, TextIO

import numpy as np

from engine.chain import analysis
from engine.chain.bans import NO_BANS, Bans
from engine.chain.blend import Source
from engine.chain.budget import Budget
from engine.chain.chain import Chain
from engine.chain.generator import Generator, Utterance
from engine.chain.memo import Memory
from engine.chain.rows import EVERYTHING, Filter
from engine.chain.view import View
from engine.characters.cast import Imitation, Speaker, cast_of, find_speaker, speakers_named
from engine.errors import NoChainError, NoVectorsError, UserError
from engine.messages import Message
from engine.options import MAX_MODEL_K, Request
from engine.speech import FEW_WORDS, Role, Speech, recast
from engine.text.tokens import GLUE_LEFT, LEXICAL, flags_of, fold, split_text
from engine.vectors.model import Vectors
lazy from engine.chain.invention import invent
lazy from engine.chain.model import Mixture, Perplexity, Score
lazy from engine.replies.reply import Reply, reply
lazy from engine.topics import topic_words

NO_VECTORS = "This chain has no word vectors yet."
_ANYONE = Imitation()
_NAME = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)?(?: [^\W\d_]+(?:['’-][^\W\d_]+)?){0,2}")
_SAMPLE_PEOPLE = "Wenna", "Lady Verrick", "Lord Dunmarl", "Lord Ambrey"


class Text(NamedTuple):
    """One part of a voice."""

    chain: Chain
    filter: Filter = EVERYTHING
    speaker: str = ""
    weight: float = 1.0


class Counts(NamedTuple):
    messages: int
    sentences: int
    tokens: int
    vocabulary: int
    shape: analysis.Shape | None  # if a k was given


class Stretch(NamedTuple):
    """Some words of a generated text, and the message that they come from."""

    text: str
    part: int
    row: int


class Voice:
    """Never shows a banned phrase. `vectors` are those of the heaviest text, or why it has none."""

    def __init__(
        self,
        texts: Sequence[Text],
        bans: Bans = NO_BANS,
        vectors: Vectors | str = NO_VECTORS,
        imitation: Imitation = _ANYONE,
        is_sample: bool = False,
    ) -> None:
        self._texts, self._bans, self._vectors = texts, bans, vectors
        self._imitation, self._is_sample = imitation, is_sample
        self.imitated: list[Speaker] = []
        self._whole = [text.chain.view(text.filter) for text in texts]  # whoever speaks
        if not all(view.size for view in self._whole):
            raise NoChainError("There is no text to speak from yet.")
        self._shares = [text.weight / sum(each.weight for each in texts) for text in texts]
        names = [text.speaker for text in texts]
        if len({id(view) for view in self._whole}) > 1 and len(set(names)) == 1 and names[0]:
            names = self._where_known(names[0])
        self._roles = [self._role(part, name) for part, name in enumerate(names)]
        self.views = [role.source.view for role in self._roles]
        self._heaviest = self._shares.index(max(self._shares))
        self.view: View = self.views[self._heaviest]

    def _role(self, part: int, name: str) -> Role:
        (chain, only, _, _), view, share = self._texts[part], self._whole[part], self._shares[part]
        if not name:
            return Role(Source(view, share, strict=bool(only.author)))
        cast, speaker = cast_of(view), find_speaker(self._speakers_of(view), name)
        self.imitated.append(speaker)
        own = cast.voice_of(speaker, chain, view)
        if not own.size:
            raise UserError(f"{speaker.name} has too few lines to speak from.")
        if speaker.is_real:
            return Role(Source(own, share, strict=True))
        return Role(Source(own, share), cast.dialogue_around(speaker, chain, view), speaker.words)

    def _where_known(self, name: str) -> list[str]:
        """In a blend, a speaker narrows the texts that have them, and the others stay whole."""
        names = [name if speakers_named(self._speakers_of(view), name) else "" for view in self._whole]
        return names if any(names) else [name] * len(names)

    def _speakers_of(self, view: View) -> list[Speaker]:
        allowed, unwilling = self._imitation
        willing = (
            each
            for each in cast_of(view).speakers
            if not each.is_real or (allowed and not each.authors & unwilling)
        )
        return [each for each in willing if self._bans.allow(each.name)]

    def speakers(self) -> list[Speaker]:
        """Those who can be imitated, busiest first."""
        return sorted(concatenated(*map(self._speakers_of, self._whole)), key=lambda each: -each.words)

    def speaker_called(self, name: str) -> str:
        """The speaker whom a name means, or "". A word that is written small too is quickly ruled out."""
        if len(self._whole) > 1 or not _NAME.fullmatch(name) or self.view.is_written_small(name.split()[-1]):
            return ""
        found = speakers_named(self._speakers_of(self._whole[0]), name)
        return found[0].name if found else ""

    def _generator(self, seed: int | None) -> Generator:
        values = self.view.memo.values
        return Generator(
            seed, None if seed is not None else values.get(Memory) or values.setdefault(Memory, Memory())
        )

    def _speech(self, generator: Generator) -> Speech:
        return Speech(generator, self._bans, self._vectors if isinstance(self._vectors, Vectors) else None)

    def say(self, request: Request, count: int = 1, seed: int | None = None) -> list[Utterance]:
        generator, name = self._generator(seed), request.start
        speech, budgets = self._speech(generator), Budget().shares(count)
        if not self._is_new_name(name):
            return [speech.say(self._roles, request, budget) for budget in budgets]
        person = _SAMPLE_PEOPLE[int(generator.chance() * len(_SAMPLE_PEOPLE))]
        request = dataclasses.replace(request, start=person)
        return [recast(speech.say(self._roles, request, budget), person, name) for budget in budgets]

    def _is_new_name(self, text: str) -> bool:
        """Whether to let a person of the sample go by it, so that a new user's first try works."""
        named = self._is_sample and _NAME.fullmatch(text) and all(word[0].isupper() for word in text.split())
        return bool(named) and self._bans.allow(text) and not self.view.knows_all(text)

    def scene(self, request: Request, lines: int = 6, seed: int | None = None) -> list[tuple[int, Utterance]]:
        """A dialogue between its texts, about the request's words if it has any.

        Each line has its text's place.
        """
        topic = request.start
        if not 2 <= len(self._roles) <= 3:
            raise UserError("A scene needs two or three speakers.")
        if not self._bans.allow(topic):
            raise UserError("That is banned here. Try other words.")
        if topic and not any(view.telling_word(topic) for view in self.views):
            raise UserError(f"None of them has spoken of “{topic[:60]}”. Try other words.")
        return list(self._speech(self._generator(seed)).scene(self._roles, topic, lines, request))

    def replies(
        self,
        text: str,
        request: Request,
        context: Sequence[str] = (),
        count: int = 1,
        seed: int | None = None,
        gifs: bool = False,
        reactions: bool = False,
    ) -> list[Reply]:
        """Answers to a message, each from one text. `context` is the few messages before it."""
        generator, found = self._generator(seed), []
        for _ in range(count):
            point = generator.chance()
            view = self.views[min(int(np.searchsorted(np.cumsum(self._shares), point)), len(self.views) - 1)]
            found.append(reply(view, generator, text, context, request, self._bans, gifs, reactions))
        return found

    def invent(
        self, start: str = "", k: int | None = None, count: int = 5, seed: int | None = None
    ) -> list[str]:
        """Words that are in its style, and not in its text."""
        role = self._roles[self._heaviest]
        style = role.lender if role.lender and role.words < FEW_WORDS else self.view
        return invent(style, self._whole, start, k, count, self._bans, Generator(seed).state)

    def file_places(self) -> set[int]:
        """Those of the files that it speaks from."""
        filed = (view.rows.places[: view.rows.count][view.selected & ~view.heard] for view in self._whole)
        return set(np.unique(np.concatenate(list(filed))).tolist())

    def complete(self, prefix: str) -> list[str]:
        """Up to 25 words that start so, commonest first."""
        ranks = zip_longest(*(view.completions(prefix, self._bans) for view in self.views))
        return [word for word in dict.fromkeys(concatenated(*ranks)) if word][:25]

    def counts(self, k: int | None = None) -> Counts:
        """Sums over its texts. A `k` costs a pass over the heaviest."""
        rows = [
            (view.selected.sum(), view.sentences, view.size - view.sentences, (view.counts[1:] > 0).sum())
            for view in self.views
        ]
        return Counts._make(
            [*np.array(rows).sum(axis=0).tolist(), analysis.shape(self.view, k) if k else None]
        )

    def matrix(self, k: int) -> analysis.Matrix:
        return analysis.matrix(self.view, k)

    def graph(self, word: str) -> tuple[str, list[analysis.Edge]]:
        return analysis.graph(self.view, word, self._bans)

    def stretches(self, sentence: str) -> list[Stretch]:
        """Where the stretches of a generated text stand now."""
        return [
            Stretch(text, part, self._whole[part].rows.row_at(position))
            for text, part, position in analysis.stretches(self._whole, sentence)
            if self._bans.allow(text)
        ]

    @cached_property
    def _model(self) -> Mixture:
        return Mixture(self.views, self._shares)

    def predict(self, text: str, k: int = MAX_MODEL_K, count: int = 8) -> list[tuple[str, float]]:
        """The likeliest next tokens, with their probabilities. A sentence's end is "(end)"."""
        return self._model.predict(text, k, count, self._bans)

    def score(self, text: str, k: int = MAX_MODEL_K) -> Score:
        return self._model.score(text, k)

    def perplexity(self, messages: Iterable[Message], k: int = MAX_MODEL_K) -> Perplexity:
        return self._model.perplexity(messages, k)

    @property
    def vectors(self) -> Vectors:
        if not isinstance(self._vectors, Vectors):
            raise NoVectorsError(self._vectors)
        return self._vectors

    def _allows(self, word: str) -> bool:
        return self.view.knows(word) and self._bans.allow(word)

    def similar(self, word: str, count: int = 8) -> list[tuple[str, float]]:
        return self.vectors.similar(words_of(word, 1)[0], count, self._allows)

    def analogy(self, text: str, count: int = 8) -> list[tuple[str, float]]:
        """Of three words: the first is to the second as the third is to what?"""
        a, b, c = words_of(text, 3)
        return self.vectors.analogy(a, b, c, count, self._allows)

    def map_points(self, given: list[str], commonest: bool = False) -> tuple[list[str], np.ndarray]:
        """A map's words and vectors: the given ones' neighbours, or else what the text is about."""
        if given or commonest:
            words = self.vectors.map_words(given, self._allows)
        else:
            words = topic_words(self.view, self.vectors, self._allows)
        return words, self.vectors.matrix[[self.vectors.row(word) or 0 for word in words]]

    def export_vectors(self, stream: TextIO) -> None:
        self.vectors.export(stream, self._allows)


def words_of(text: str, count: int | None = None) -> list[str]:
    """Typed words as the vectors know them."""
    words = [fold(token) for token in split_text(text) if flags_of(token) & LEXICAL]
    if count and len(words) != count:
        wanted = "Give one word." if count == 1 else "Give three words, such as: man king woman."
        unspaced = any(flags_of(word) & GLUE_LEFT for word in words)
        raise UserError(wanted + " In Chinese and Japanese, each character counts as one." * unspaced)
    return words
