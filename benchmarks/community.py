"""The load benchmark's 100 servers, and what their members do."""

import asyncio
import time
from collections import defaultdict, deque
from contextlib import suppress
from itertools import accumulate, batched

from benchmarks.staging import is_sentence, stock
from engine.keys import ChainKey
from engine.library import Record, open_library

SERVERS, CHANNELS, LARGEST = 100, 1000, 3_000_000
TOKENS_A_MESSAGE = 10.9
COMMANDS = (
    *[("", "say", {})] * 3,
    ("k=2", "say", {"k": "2"}),
    ("k=3", "say", {"k": "3"}),
    ("the", "say", {"start": "the"}),
    ("about time", "about", {"topic": "time"}),
    ("n=3", "say", {"n": 3}),
)
HEAVY = {"n": 10, "words": "200"}
EDITED, DELETED, SECOND_THOUGHTS = 0.02, 0.01, 20  # two shares of the messages; the mean delay in seconds
# Just under Discord's limits, so that no reply waits for one: in all a second, and in one channel in 5 s.
TYPED, IN_A_CHANNEL, REPLIES = 45, 4, 20


class Community:
    """Sizes fall with a server's rank. Traffic follows Zipf's law over servers, and over their channels."""

    def __init__(self, discord, chatter):
        self.discord, self.chatter, self.rng = discord, chatter, chatter.rng
        sizes = [LARGEST / rank**0.535 for rank in range(1, SERVERS + 1)]
        ends = [round(CHANNELS * end / sum(sizes)) for end in accumulate(sizes)]
        self.servers, self.messages, weights = [discord.add_guild() for _ in sizes], {}, []
        for rank, (server, size, first, end) in enumerate(
            zip(self.servers, sizes, [0, *ends], ends, strict=False), 1
        ):
            shares = [1 / place for place in range(1, end - first + 1)]
            for share in shares:
                self.messages[discord.add_channel(server)] = int(
                    size * share / sum(shares) / TOKENS_A_MESSAGE
                )
                weights.append(share / sum(shares) / rank)
        self.channels, self._weights = list(self.messages), list(accumulate(weights))
        self.heavy, self.purged = self.servers[10], self.servers[0]
        self.members = [discord.add_user(f"member{number}") for number in range(200)]
        self.said = self.deleted = 0
        self.doomed, self.regrets = [], set()
        self._typed, self._turn = defaultdict(lambda: deque(maxlen=IN_A_CHANNEL)), 0

    async def fill(self, url):
        """Stocks the channels, puts every other server on the server voice, and returns the tokens held."""
        tokens = 0
        async with open_library(url) as library:
            for channel, count in self.messages.items():
                messages = list(self.chatter.stretch(count))
                await stock(library, channel, messages, learning_since=1)
                if channel.guild is self.purged:
                    self.doomed += [
                        (channel, ids)
                        for ids in batched((each.id for each in messages[::-1]), 100, strict=False)
                    ]
                async with library.cache.open(ChainKey.of_channel(channel.id)) as loaded:
                    tokens += loaded.chain.size - loaded.chain.view().sentences
            for server in self.servers[::2]:  # their snapshots too, as a bot that has been running has them
                members = frozenset(ChainKey.of_channel(channel.id) for channel in server.channels)
                async with library.cache.open(ChainKey.of_server(server.id), members=members):
                    pass
                await library.snapshots.save_builds()
            voices = [Record(each.id, each.id, {"use": [["server", None, 1]]}) for each in self.servers[::2]]
            await library.channels.change_settings(voices, of_servers=True)
        return tokens

    def _somewhere(self):
        return self.rng.choices(self.channels, cum_weights=self._weights)[0]

    def _takes_typed(self, channel):
        sent, now = self._typed[channel], time.monotonic()
        if has_room := len(sent) < IN_A_CHANNEL or now - sent[0] > 5:
            sent.append(now)
        return has_room

    async def request(self):
        """One of each second's 200. Returns the answer's delay, or None if it failed."""
        self._turn = turn = (self._turn + 37) % 200
        while (channel := self._somewhere()).guild is self.heavy or (
            turn < TYPED and not self._takes_typed(channel)
        ):
            pass
        discord, author = self.discord, self.rng.choice(self.members)
        typed, name, options = self.rng.choice(COMMANDS)
        try:
            if turn < REPLIES:
                self.said += 1
                prompt = f"{discord.bot.mention} {self.rng.choice(self.chatter.texts)}"
                return (await discord.ask(channel, prompt, author=author)).latency
            if turn < TYPED:
                reply = await discord.ask(channel, f"!markov {typed}", author=author)
            else:
                reply = await discord.slash(channel, name, author=author, **options)
        except TimeoutError:
            return None
        return reply.latency if is_sentence(reply) else None

    async def speak(self):
        channel, text = self._somewhere(), self.rng.choice(self.chatter.texts)
        message = await self.discord.say(channel, text, author=self.rng.choice(self.members))
        self.said += 1
        if (lot := self.rng.random()) < EDITED + DELETED:
            task = asyncio.create_task(self._regret(channel, message.id, lot < DELETED))
            self.regrets.add(task)
            task.add_done_callback(self.regrets.discard)

    async def _regret(self, channel, message, delete):
        await asyncio.sleep(self.rng.expovariate(1 / SECOND_THOUGHTS))
        self.deleted += delete
        if delete:
            await self.discord.delete(channel, message)
        else:
            await self.discord.edit(channel, message, self.rng.choice(self.chatter.texts))

    async def purge(self):
        """A moderator deletes another hundred old messages."""
        channel, ids = self.doomed.pop(0)
        self.deleted += len(ids)
        await self.discord.bulk_delete(channel, list(ids))

    async def hog(self, channel, over):
        while not over():
            with suppress(TimeoutError):
                await self.discord.slash(channel, "say", **HEAVY)
