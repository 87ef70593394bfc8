"""Makes a voice's sentences, by the way that suits its parts: one text, a character, or a blend."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.chain.bans import Bans
from engine.chain.blend import LEAST_SHARE, Blender, Source
from engine.chain.budget import Budget
from engine.chain.generator import Generator, Utterance
from engine.chain.start import start_tokens
from engine.chain.view import View
from engine.errors import UserError
from engine.options import Request
from engine.text.tokens import LEXICAL, flags_of, split_text
from engine.topics import on_topic
from engine.vectors.model import Vectors

FEW_WORDS = 400  # a character with fewer has too few places to cross between their own lines
_SCENE_WORDS = 6, 18
_PICKED_UP = 3  # of the last line's most telling words, tried for the next


class Role(NamedTuple):
    """One part of a voice, ready to speak."""

    source: Source
    lender: View | None = None  # the rest of a character's dialogue, from which they may borrow
    words: int = 0  # that a character has


class Speech:
    """For one request."""

    def __init__(self, generator: Generator, bans: Bans, vectors: Vectors | None) -> None:
        self._generator, self._bans, self._vectors = generator, bans, vectors

    def say(self, roles: Sequence[Role], request: Request, budget: Budget) -> Utterance:
        if len(roles) > 1:
            if not self._bans.allow(request.start):
                raise UserError("That is banned here. Try other words.")
            # A real person must have written the given words, whichever text then says them.
            for source in (role.source for role in roles if role.source.strict and request.start):
                start_tokens(
                    source.view, dataclasses.replace(request, strict=True), self._bans, self._generator.state
                )
            return Blender(self._generator, request, self._bans).say([role.source for role in roles], budget)
        source, lender, words = roles[0]
        if source.strict:
            request = dataclasses.replace(request, strict=True)
        if not lender or request.copies:
            return self._alone(source.view, request, budget)
        blender = Blender(self._generator, request, self._bans)
        if request.start and not source.view.knows_all(request.start):
            # Somebody else's words lead into theirs.
            return blender.cross(Source(lender), source.view, LEAST_SHARE, request, budget) or self._alone(
                lender, request, budget
            )
        own = None if words < FEW_WORDS else self._alone(source.view, request, budget)
        if own and not own.quotation:
            return own
        return (
            blender.cross(source, lender, 1 - LEAST_SHARE, request, budget)
            or own
            or self._alone(source.view, request, budget)
        )

    def _alone(self, view: View, request: Request, budget: Budget) -> Utterance:
        if request.about and self._vectors:
            return on_topic(self._generator, view, request, self._bans, self._vectors, request.start, budget)
        return self._generator.say(view, request, self._bans, budget=budget)

    def scene(
        self, roles: Sequence[Role], topic: str, lines: int, usual: Request
    ) -> Iterator[tuple[int, Utterance]]:
        """Each line's speaker and words. A line is built around a word of the last one, or of the topic."""
        last, used, turn = topic, set[str](), -1
        request = dataclasses.replace(usual, length=usual.length or _SCENE_WORDS)
        for number, budget in enumerate(Budget().shares(lines)):
            # With three, the order varies once each has spoken.
            skip = number >= len(roles) > 2 and self._generator.chance() < 0.3
            turn = (turn + 1 + skip) % len(roles)
            view = roles[turn].source.view
            if topic and number % 3 == 0:
                word = self._cue(view, topic, set()) or self._cue(view, last, used)
            else:
                word = self._cue(view, last, used) or self._cue(view, last, set())
            said = self.say([roles[turn]], dataclasses.replace(request, start=word, about=bool(word)), budget)
            yield turn, said
            last = said.text
            used.add(word.casefold())

    def _cue(self, view: View, text: str, used: set[str]) -> str:
        words = [
            token for token in split_text(text) if flags_of(token) & LEXICAL and token.casefold() not in used
        ]
        return view.telling_word(" ".join(words), self._bans)


def recast(utterance: Utterance, person: str, name: str) -> Utterance:
    """The sentence with a name in place of a person's."""
    return utterance._replace(text=re.sub(rf"\b{re.escape(person)}\b", lambda _: name, utterance.text))
