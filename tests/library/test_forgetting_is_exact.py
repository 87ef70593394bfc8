"""After any history, a chain answers as one built from scratch from the messages that are left."""

import asyncio
import itertools
import tempfile
from contextlib import AsyncExitStack

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from engine.chain import analysis
from engine.chain.bans import NO_BANS
from engine.chain.chain import Chain
from engine.chain.generator import Generator
from engine.chain.model import Mixture
from engine.chain.rows import Filter
from engine.errors import NoChainError
from engine.library.library import open_library
from engine.library.maintenance import Maintenance
from engine.messages import Message
from engine.options import Criteria, Request
from engine.selection import Selection
from engine.store.events import DeleteEvent
from tests.library.helpers import CHANNEL, KEY, heard, voice_of

WORDS = ["ash", "Ash", "asp", "birch", "cedar", "elm!"]
TEXTS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
AUTHORS, IDS = st.integers(1, 5), st.integers(1, 25)


CHORES = "scrub", "rebuild_indexes", "prune_logs"


def chore(name):
    return lambda library: getattr(Maintenance(library), name)()


def behaviour(chain):
    view = chain.view()
    seen = [
        view.completions("a"),
        view.near("asj"),
        view.sentences,
        analysis.shape(view, 2),
        view.selected.sum(),
    ]
    seen.append(Generator(1).say(view, Request(greedy=True)))
    for author in range(6):
        own = chain.view(Filter(author=author))
        tokens = {own.vocabulary.strings[t]: t for t in range(len(own.vocabulary)) if own.count([t])}
        pairs = itertools.product(tokens.items(), repeat=2)
        seen.append({(a, b): count for (a, x), (b, y) in pairs if (count := own.count([x, y]))})
    return seen


class Channel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.loop, self.folder = asyncio.new_event_loop(), tempfile.TemporaryDirectory()
        self.run, self.stack = self.loop.run_until_complete, AsyncExitStack()
        self.left, self.deleted, self.excluded, self.owners = {}, set(), set(), {}
        self.revisions = itertools.count(1)
        self.restart()

    def teardown(self):
        self.run(self.stack.aclose())
        self.loop.close()
        self.folder.cleanup()

    async def submit(self, event):
        self.library.learner.submit(event)

    @rule()
    def restart(self):
        self.run(self.stack.aclose())
        self.library = self.run(
            self.stack.enter_async_context(open_library(f"sqlite:///{self.folder.name}/c.db"))
        )
        self.run(self.library.learner.begin_history(CHANNEL, 9))

    @rule(posts=st.lists(st.tuples(IDS, TEXTS, AUTHORS), min_size=1, max_size=4), stored=st.booleans())
    def post_or_edit(self, posts, stored):
        for number, text, author in posts:
            author = self.owners.setdefault(number, author)
            if self.left.get(number, Message("")).text == text:
                continue
            self.run(self.submit(heard(number, text, author, revision=next(self.revisions))))
            if stored:
                self.run(self.library.learner.flush())
            if number not in self.deleted and author not in self.excluded:
                self.left.pop(number, None)
                self.left[number] = Message(text, id=number, author=author)

    @rule(numbers=st.lists(IDS, min_size=1, max_size=6))
    def delete(self, numbers):
        for number in numbers:
            self.run(self.submit(DeleteEvent(CHANNEL, number)))
            self.deleted.add(number)
            self.left.pop(number, None)

    @rule(author=AUTHORS, everywhere=st.booleans())
    def forget(self, author, everywhere):
        forget = self.library.forget
        count = self.run(forget.opt_out(author) if everywhere else forget.messages([KEY], Criteria(author)))
        assert count == sum(message.author == author for message in self.left.values())
        self.left = {number: message for number, message in self.left.items() if message.author != author}
        self.excluded.add(author)

    @rule(chore=st.sampled_from([lambda library: library.prepare(KEY), *map(chore, CHORES)]))
    def keep_up(self, chore):
        self.run(chore(self.library))

    @rule()
    def score(self):
        if self.left:
            fresh = Chain.of(self.left.values())
            model = Mixture([fresh.view()], [1])
            voice = voice_of(self.library, Selection.of(KEY))
            assert self.run(voice.score("ash birch")).perplexity == pytest.approx(
                model.score("ash birch", 4).perplexity
            )
            assert dict(self.run(voice.predict(""))) == pytest.approx(dict(model.predict("", 4, 8, NO_BANS)))

    @invariant()
    def as_if_built_from_scratch(self):
        async def observe():
            async with self.library.cache.open(KEY) as loaded:
                if not loaded.chain.view().size:
                    raise NoChainError
                return behaviour(loaded.chain)

        if self.left:
            assert self.run(observe()) == behaviour(Chain.of(self.left.values()))
        else:
            with pytest.raises(NoChainError):
                self.run(observe())


TestChannel = Channel.TestCase
TestChannel.settings = settings(max_examples=40, stateful_step_count=30)
