import asyncio
import json

import pytest

from bot.services import departures
from bot.services.jobs import Job
from engine.store import channels
from tests.bot.server import PRIVATE_THREAD


@pytest.fixture
async def learning(server):
    await server.prefix("learn", "on")
    return server


async def test_learning_is_off_until_switched_on(server, do):
    early = await server.alice.send(server.channel, "early birds")
    assert "optout" in await do("learn", "on")
    await server.alice.send(server.channel, "zebras like quiet mornings")
    assert (await do("say", "zebras")).startswith("zebras like")
    await server.alice.edit(early, "early worms")
    await do("learn", "off")
    await server.alice.send(server.channel, "late owls")
    assert not await server.knows("early") and not await server.knows("late")


async def test_only_peoples_speech_is_learned(learning):
    server, channel = learning, learning.channel
    await server.guild.add_member(server.env.create_user("robot", bot=True)).send(channel, "robotic words")
    await server.guild.create_webhook(channel).send("hooked words")
    await server.alice.send(channel, "!play songs")
    await server.alice.send(channel, "!markov commanded")
    await server.alice.send(channel, "see ||spoiled|| https://example.org/linked")
    assert await server.knows("see")
    for word in ("robotic", "hooked", "songs", "commanded", "spoiled", "linked"):
        assert not await server.knows(word)


async def test_mentions_become_names_unless_the_channel_is_hidden(learning):
    secret = learning.guild.create_text_channel("secret")
    await learning.hide(secret)
    await learning.send(f"ask {learning.bob.mention} in {learning.channel.mention} or {secret.mention}")
    assert await learning.send("!markov ask k=3 copies=yes") == "ask bob in #general or somewhere"


async def test_public_threads_share_the_chain_and_private_ones_only_listen(learning):
    public, private = await learning.thread(), await learning.thread(PRIVATE_THREAD)
    await learning.alice.send(public, "open words")
    secret = await learning.alice.send(private, "secret words")
    await learning.alice.edit(secret, "secret plans")
    assert await learning.knows("open") and not await learning.knows("secret")
    assert (await learning.send("!markov open", at=private)).startswith("open words")
    learning.env.backend.delete_channel(public.id)
    await learning.env.settle()
    assert not await learning.knows("open")


async def test_switching_on_in_a_thread_tells_the_channel_too(server):
    await server.prefix("learn", "on", at=await server.thread())
    assert "I am learning" in server.channel.last_message.content


async def test_forum_posts_feed_the_forum(server):
    forum = server.guild.create_forum_channel("forum")
    first, second = await server.thread(parent=forum), await server.thread(parent=forum)
    await server.alice.send(first, "posted earlier")
    await server.prefix("train history", at=second)
    assert await server.knows("earlier", forum)


async def test_edits_and_deletes_count_even_after_learning_stops(learning):
    alice, channel = learning.alice, learning.channel
    sent = [await alice.send(channel, word) for word in ("edited", "deleted", "bulk", "purged", "kept")]
    await learning.prefix("learn", "off")
    await alice.edit(sent[0], "revised")
    await alice.delete(sent[1])
    learning.env.backend.bulk_delete_messages(channel.id, [sent[2].id, sent[3].id])
    await learning.env.settle()
    words = ("edited", "revised", "deleted", "bulk", "purged", "kept")
    assert [word for word in words if await learning.knows(word)] == ["revised", "kept"]


async def test_a_delete_in_an_archived_thread_is_followed(learning):
    thread = await learning.thread()
    message = await learning.alice.send(thread, "dusty words")
    learning.env.backend.edit_channel(thread.id, {}, thread_metadata={"archived": True})
    learning.env.backend.delete_message(thread.id, message.id)
    await learning.env.settle()
    assert not await learning.knows("dusty")


async def test_imitation_is_labelled_and_ends_with_an_opt_out(learning, do):
    await learning.alice.send(learning.channel, "zebras like quiet mornings")
    await learning.bob.send(learning.channel, "owls like loud nights")
    said = await do("say", member=learning.alice, n=5)
    assert "Generated in the style of alice" in said and "loud" not in said
    assert "opted out" in await do("optout", by=learning.alice)
    await learning.alice.send(learning.channel, "giraffes too")
    assert "learned nothing" in await do("say", member=learning.alice)
    assert not await learning.knows("zebras") and not await learning.knows("giraffes")
    assert "opted in" in await do("optin", by=learning.alice)
    assert "had not opted out" in await do("optin", by=learning.alice)


async def test_an_upload_puts_no_words_in_a_members_mouth(server):
    author = {"id": str(server.alice.id), "name": "alice", "isBot": False}
    message = {"id": "99", "type": "Default", "timestamp": "2024-01-01T00:00:00Z", "author": author}
    await server.train(
        json.dumps({"messages": [message | {"content": "forged words"}]}).encode(), name="x.json"
    )
    assert await server.knows("forged")
    assert "learned nothing" in await server.send(f"!markov {server.alice.mention}")


async def test_forgetting_a_member_or_a_file(learning, do):
    await learning.alice.send(learning.channel, "zebras")
    await learning.bob.send(learning.channel, "owls")
    await learning.train()
    assert "Erased 1 message " in await do("forget", member=learning.alice)
    await do("forget", file="BOOK.txt")
    assert [await learning.knows(word) for word in ("zebras", "owls", "raven")] == [False, True, False]


async def test_forget_all_asks_the_asker(server, do):
    await server.train()
    await do("forget", all=True)
    assert (await server.bob.click(server.last, label="Erase everything")).ephemeral
    await server.admin.click(server.last, label="Keep it")
    assert await server.knows("raven")
    await do("forget", all=True)
    await server.admin.click(server.last, label="Erase everything")
    assert server.channel.last_message.content.startswith("Erased")
    assert not await server.knows("raven")


async def test_an_unanswered_forget_all_erases_nothing(server):
    await server.train()
    await server.send("!markov forget all")
    await server.env.advance_time(61)
    assert "nothing was erased" in server.channel.last_message.content and await server.knows("raven")


async def test_history_reads_threads_but_not_private_ones(server, do):
    await server.alice.send(server.channel, "channel words")
    await server.alice.send(await server.thread(), "thread words")
    await server.alice.send(await server.thread(PRIVATE_THREAD), "secret words")
    for _ in range(2):
        await do("train history")
        assert "now holds 2." in server.channel.last_message.content
    assert await server.knows("thread") and not await server.knows("secret")


async def test_history_stops_at_its_limit_and_erases_nothing_beyond(server):
    for word in ("oldest", "older", "newer", "newest"):
        await server.alice.send(server.channel, word)
    assert "I read 3 messages" in await server.prefix("train history", limit=3)
    assert await server.knows("newest") and not await server.knows("newer")
    await server.prefix("train history")
    assert "now holds 4." in await server.prefix("train history", limit=2)


async def test_history_reports_its_missing_permission(server, do):
    await server.deny_bot(read_message_history=True)
    assert "Read Message History" in await do("train history")


async def test_history_can_be_cancelled(server, do, monkeypatch):
    async def never(*_, **__):
        await server.env.external_wait(asyncio.Event().wait(), reason="a slow page")

    await server.alice.send(server.channel, "words")
    monkeypatch.setattr(server.bot.http, "logs_from", never)
    monkeypatch.setattr("bot.services.progress._EVERY", 3600)
    await server.prefix("train history")
    progress = server.last
    assert "already training" in await do("train history")
    assert "Stopped training: history" in await do("train cancel")
    assert [each.content for each in server.channel.history() if each.id == progress.id] == [
        "Stopped reading history."
    ]
    assert await server.library.channels.jobs_of(server.guild.id) == []


async def test_a_deleted_channel_is_erased(server):
    await server.train()
    server.env.backend.delete_channel(server.channel.id)
    await server.env.settle()
    assert await server.library.chains() == []
    assert await server.library.channels.all_settings() == ([], [])


async def test_a_server_is_erased_a_week_after_removal_and_never_for_an_outage(server, monkeypatch):
    _database, guild = server.library.database, server.guild.id
    await server.train()
    await server.library.channels.change_departures({guild: 1}, [])
    server.env.backend.emit("GUILD_DELETE", {"id": str(guild), "unavailable": True})
    await server.env.settle()
    await server.bot.departures.check()
    assert await server.library.channels.all_departures() == {}

    server.env.backend.remove_guild(guild)
    await server.env.settle()
    for _ in range(2):
        await server.bot.departures.check()
    assert await server.knows("raven")
    monkeypatch.setattr(departures, "GRACE", 0)
    await server.bot.departures.check()
    assert (
        await server.library.channels.known_guilds() == set()
        and await server.library.channels.all_departures() == {}
    )


@pytest.mark.parametrize("overrides", [{"shard_count": 2, "shards": "0"}])
async def test_another_process_answers_for_its_own_shards(server):
    _database, here, elsewhere = server.library.database, 2 << 22, 3 << 22
    await server.library.channels.change_settings(
        [channels.Record(1, here, {}), channels.Record(2, elsewhere, {})]
    )
    await server.library.channels.bind(server.bot.application_id)
    await server.bot.preferences.change_servers([here, elsewhere], joined=True)
    await server.bot.departures.check()
    assert list(await server.library.channels.all_departures()) == [here]


async def test_a_new_session_notices_a_removal(server):
    user = {"id": str(server.bot.user.id), "username": "bot", "discriminator": "0", "avatar": None}
    server.bot._connection.parsers["READY"]({"shard": [0, 1], "user": user, "guilds": []})
    await server.env.settle()
    assert server.bot.get_guild(server.guild.id) is None


async def test_the_watermark_never_passes_a_gap(learning):
    bot, channel = learning.bot, learning.channel
    heard = await learning.alice.send(channel, "heard live")
    await bot.catch_up.save()
    bot.catch_up.lose_track(learning.guild.id)
    await learning.alice.send(channel, "after a gap")
    await bot.catch_up.save()
    await bot.preferences.load()
    assert bot.preferences[channel.id].heard_until == heard.id


async def test_an_empty_page_alone_erases_nothing(learning, monkeypatch):
    async def empty(*_, **__):
        return []

    await learning.alice.send(learning.channel, "precious words")
    monkeypatch.setattr(learning.bot.http, "logs_from", empty)
    await learning.prefix("train history")
    assert await learning.knows("precious")


async def test_a_busy_server_holds_up_only_itself(server):
    async with server.library.limiter.turn(Job.FILES, server.guild.id + 1):
        assert "47 messages" in await server.train()
