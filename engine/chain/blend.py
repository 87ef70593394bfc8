"""Speaks from several texts at once, crossing from one to another inside a sentence."""

import dataclasses
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from engine.chain.bans import Bans
from engine.chain.budget import Budget
from engine.chain.crossing import WIDTH, Side, Wish, best_crossing, real_heads
from engine.chain.generator import Generator, Utterance, capitalised
from engine.chain.render import joined_text
from engine.chain.start import start_tokens
from engine.chain.view import View
from engine.chain.writer import PLAIN_K, Goal
from engine.options import Request

# The copy rule lets neither text have more than 70% of a sentence, with the words that they share.
LEAST_SHARE = 0.4
_USUAL = 8, 22  # words
_LONGEST = 26
_HEADS, _WRITTEN_HEADS, _TRIES = 32, 4, 6
_WORK = 4000


class Source(NamedTuple):
    view: View
    share: float = 1.0
    strict: bool = False  # a real person's


class Blender:
    def __init__(self, generator: Generator, request: Request, bans: Bans) -> None:
        self._generator, self._request, self._bans = generator, request, bans
        self._scratch = np.empty((2, 3 * WIDTH), np.int32)

    def say(self, sources: Sequence[Source], budget: Budget) -> Utterance:
        """An utterance in which each source has its share of the words, on average."""
        request, said = self._request, list[Utterance]()
        while request.length and request.length[0] > _LONGEST:
            said.append(self._sentence(sources, dataclasses.replace(request, length=_USUAL), budget))
            least, most = (max(1, words - len(said[-1].text.split())) for words in request.length)
            request = dataclasses.replace(request, start="", about=False, length=(least, most))
        said.append(self._sentence(sources, request, budget))
        text = self._bans.before_first(" ".join(each.text for each in said))
        return said[0]._replace(text=text, quotation=any(each.quotation for each in said))

    def _sentence(self, sources: Sequence[Source], request: Request, budget: Budget) -> Utterance:
        first, second, share = self._pair(sources)
        if request.start and not _can_start(first, request):
            able = next((each for each in (second, *sources) if _can_start(each, request)), first)
            first, second, share = (able, first, 1 - share) if able is not first else (first, second, share)
        if first is not second:
            if crossed := self.cross(first, second.view, share or LEAST_SHARE, request, budget):
                return crossed
            if not request.start and self._generator.chance() > share:
                first = second
        return self._generator.say(
            first.view, dataclasses.replace(request, strict=first.strict), self._bans, budget=budget
        )

    def _pair(self, sources: Sequence[Source]) -> tuple[Source, Source, float]:
        """Who starts a sentence, who ends it, and the first one's share of it."""
        chance, heaviest = self._generator.chance, max(sources, key=lambda each: each.share)
        if heaviest.share <= 0.5:
            # Opposite points of a circle that the sources share out.
            point = chance()
            return _at(sources, point), _at(sources, (point + 0.5) % 1), 0.5
        guest_share = max(LEAST_SHARE, 1 - heaviest.share)
        if chance() * guest_share > 1 - heaviest.share:
            return heaviest, heaviest, 1.0
        guest = _at([each for each in sources if each is not heaviest], chance() * (1 - heaviest.share))
        return (heaviest, guest, 1 - guest_share) if chance() < 0.5 else (guest, heaviest, guest_share)

    def cross(
        self, first: Source, second: View, share: float, request: Request, budget: Budget
    ) -> Utterance | None:
        """A sentence that starts in one text and ends in another, if they have words to cross at."""
        generator, view = self._generator, first.view
        request = dataclasses.replace(request, strict=first.strict)
        seed = start_tokens(view, request, self._bans, generator.state) if request.start else []
        sides = [Side(each.index, each.vocabulary.strings.table) for each in (view, second)]
        for attempt in budget.attempts(4, least=2):
            budget.left -= _WORK
            least, most = request.length or (5, max(_LONGEST, 2 * len(seed)))
            low, high = request.length or _USUAL
            target = low + int(generator.chance() * (high - low + 1))
            heads, given = self._heads(view, request, seed, target, attempt, budget)
            wish = Wish(given, least, most, target, share, request.copies)
            head, cut, at, length = best_crossing(
                sides[0], sides[1], heads, wish, generator.state, self._scratch
            )
            parts = (
                (view.vocabulary, heads[head, :cut]),
                (second.vocabulary, second.index.tokens[at : at + length]),
            )
            if cut and self._bans.allow(text := joined_text(parts)):
                return Utterance(capitalised(text) if seed and view.punctuated else text)
        return None

    def _heads(
        self, view: View, request: Request, seed: list[int], target: int, attempt: int, budget: Budget
    ) -> tuple[np.ndarray, int]:
        """Sentences to cut, and how many tokens must stay of each."""
        opening = [0, *seed] if attempt % 2 == 0 and view.count([0, *seed]) else seed or [0]
        if not (request.is_plain or request.about) and view.count(opening):
            heads = np.empty((_HEADS, WIDTH), np.int32)
            real_heads(
                view.index, np.array(opening, np.int32), int(opening[0] == 0), self._generator.state, heads
            )
            return heads, len(seed)
        heads, given = np.zeros((_WRITTEN_HEADS, WIDTH), np.int32), []
        goal = Goal(seed, 1, max(target + 8, len(seed)), 0, request.k or PLAIN_K, _TRIES)
        for head in heads:
            tokens = self._generator.writer.write(
                view, request, goal, self._bans.tokens(view.vocabulary), budget
            ).tokens
            listed = tokens[: WIDTH - 1].tolist()
            given.append(
                next((at for at in range(len(listed)) if listed[at : at + len(seed)] == seed), WIDTH)
            )
            head[: len(listed)] = listed
        # Those whose given words come too late are of no use.
        latest = sorted(given)[1]
        return heads[np.array(given) <= latest], latest + len(seed)


def _can_start(source: Source, request: Request) -> bool:
    return source.view.knows_all(request.start)


def _at(sources: Sequence[Source], point: float) -> Source:
    edges = accumulate(each.share for each in sources)
    return next((each for each, edge in zip(sources, edges, strict=True) if point < edge), sources[-1])
