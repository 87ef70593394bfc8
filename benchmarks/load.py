"""1,000 channels and 50M tokens in the real bot, at 200 commands and 500 learned messages a second."""

import asyncio
import gc
import tempfile
from itertools import accumulate

from benchmarks.common import header, parser_of, row
from benchmarks.staging import Chatter, after, paced, spread, stock, stored_messages
from engine.keys import ChainKey
from engine.library.library import open_library
from engine.text.commands import is_command
from tests.standin import BotProcess, StandIn

CHANNELS, MESSAGES, IN_A_SERVER = 1000, 4200, 10
COMMANDS = "", "", "", "k=2", "k=3", "the", "about ubuntu", "n=3"
HEAVY = "n=10 words=200"
FAILURES = "Too many requests are waiting", "My database has a problem", "Something went wrong on my side"
EDITED, DELETED, SECOND_THOUGHTS = 0.02, 0.01, 20  # two shares of the messages; the mean delay in seconds


class Traffic:
    def __init__(self, discord, places, chatter, options):
        self.discord, self.places, self.chatter, self.options = discord, places, chatter, options
        # As in any community, a few channels are busy and most are quiet: Zipf's law.
        self.weights = list(accumulate(1 if options.even else 1 / rank for rank in range(1, CHANNELS + 1)))
        # A command to another bot is not learned, and would count as lost.
        self.lines = [text for text in chatter.real if not is_command(text, "!markov")]
        self.said = self.deleted = 0
        self.regrets = set()

    def somewhere(self):
        places = self.places
        return self.chatter.rng.choices(places, cum_weights=self.weights[: len(places)])[0]

    async def command(self):
        """The reply's delay, and whether it is a refusal or an error."""
        reply = await self.discord.ask(self.somewhere(), f"!markov {self.chatter.rng.choice(COMMANDS)}")
        return reply.latency, reply.text.startswith(FAILURES)

    async def speak(self):
        rng, channel = self.chatter.rng, self.somewhere()
        message = await self.discord.say(channel, rng.choice(self.lines))
        self.said += 1
        if self.options.edits and (lot := rng.random()) < EDITED + DELETED:
            task = asyncio.create_task(self.regret(channel, message.id, lot < DELETED))
            self.regrets.add(task)
            task.add_done_callback(self.regrets.discard)

    async def regret(self, channel, message, delete):
        await asyncio.sleep(self.chatter.rng.expovariate(1 / SECOND_THOUGHTS))
        self.deleted += delete
        if delete:
            await self.discord.delete(channel, message)
        else:
            await self.discord.edit(channel, message, self.chatter.rng.choice(self.lines))

    async def hog(self, channel, over):
        while not over():
            await self.discord.ask(channel, f"!markov {HEAVY}")

    async def minute(self, name, bot, hogging=()):
        over = after(60)
        replies, sizes, *_ = await asyncio.gather(
            paced(200, self.command, over),
            paced(5, lambda: asyncio.sleep(0, (bot.rss(), bot.own_memory())), over),
            paced(500, self.speak, over),
            *(self.hog(channel, over) for channel in hogging),
        )
        latencies, failed = zip(*replies, strict=True)
        peaks = (f"{max(column) / 1e6:.0f} MB" for column in zip(*sizes, strict=True))
        row(name, f"{len(replies):,}", sum(failed), *spread(latencies), *peaks)

    async def run(self, bot):
        for channel in self.places:
            await self.discord.ask(channel, "!markov learn on", author=self.discord.admin)
        header(
            "minute", "commands", "failed", "median", "99th percentile", "worst", "peak memory", "less files"
        )
        gc.disable()  # the stand-in's own pauses are not the bot's
        for minute in range(1, self.options.minutes + 1):
            await self.minute(minute, bot)
        # One server asks for the heaviest text without a pause, in all its channels. The rest are timed.
        self.places, greedy = self.places[:-IN_A_SERVER], self.places[-IN_A_SERVER:]
        await self.minute("beside a heavy server", bot, greedy)
        for task in self.regrets:
            task.cancel()
        await self.command()  # the bot has then heard all that came before


async def fill(url, places, chatter):
    """Returns how many tokens the channels hold."""
    tokens = 0
    async with open_library(url) as library:
        for channel in places:
            await stock(library, channel, chatter.messages(chatter.rng.choices(range(1, 50), k=MESSAGES)))
            async with library.cache.open(ChainKey.of_channel(channel.id)) as loaded:
                tokens += loaded.chain.view().size - loaded.chain.view().sentences
    return tokens


async def main():
    parser = parser_of(__doc__)
    parser.add_argument("--minutes", type=int, default=5)
    parser.add_argument("--database", help="an empty PostgreSQL database's URL, in place of SQLite")
    parser.add_argument("--edits", action="store_true", help="edit 2%% of the messages and delete 1%%")
    parser.add_argument("--even", action="store_true", help="spread the traffic evenly over the channels")
    options = parser.parse_args()
    chatter = Chatter(options.data)
    with tempfile.TemporaryDirectory() as folder:
        url = options.database or f"sqlite:///{folder}/bot.db"
        async with StandIn() as discord:
            guilds = [discord.add_guild() for _ in range(CHANNELS // IN_A_SERVER)]
            places = [discord.add_channel(guild) for guild in guilds for _ in range(IN_A_SERVER)]
            print(f"{CHANNELS:,} channels hold {await fill(url, places, chatter):,} tokens.")
            traffic = Traffic(discord, places, chatter, options)
            async with BotProcess(discord, database_url=url, ready_text="Ready") as bot:
                await traffic.run(bot)
                code, seconds = await bot.terminate()
        lost = CHANNELS * MESSAGES + traffic.said - traffic.deleted - await stored_messages(url)
        print(f"\nOf {traffic.said:,} messages, {lost} were lost.")
        print(f"SIGTERM took {seconds:.1f} s; exit code {code}.")


if __name__ == "__main__":
    asyncio.run(main())
