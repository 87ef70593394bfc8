"""Ways round the audience rule, erasure and bans."""

import json

import aiohttp
import pytest

from bot.runtime import limits_for
from engine.limits import Limits


async def test_a_locked_voice_channels_chat_is_not_public(server):
    staff = server.guild.create_voice_channel("staff")
    await server.env.settle()
    assert "I now speak" in await server.send(f"!markov use {staff.mention}")
    await server.overwrite(staff, server.guild.default_role, connect=False)
    assert "no longer" in await server.send("!markov")


async def test_channels_hidden_from_the_bot_never_count_as_alike(server):
    places = server.guild.create_text_channel("staff"), server.guild.create_text_channel("club")
    await server.env.settle()
    # As Discord sends every channel that a bot cannot view.
    hidden = [{"id": str(server.guild.id), "type": 0, "allow": "0", "deny": "1024"}]
    await server.deny_bot()
    for place in places:
        data = {"id": str(place.id), "guild_id": str(server.guild.id), "type": 0, "name": "x", "position": 1}
        server.bot._connection.parsers["CHANNEL_UPDATE"](data | {"permission_overwrites": hidden})
    assert "View Channel in both" in await server.slash("use", at=places[1], channel=places[0])


async def test_a_little_history_does_not_let_catching_up_undo_forget_all(server):
    await server.prefix("learn", "on")
    await server.alice.send(server.channel, "regretted words")
    await server.send("!markov forget all")
    await server.admin.click(server.last, label="Erase everything")
    await server.prefix("train history", limit=1)
    server.bot.catch_up.start(server.bot.get_guild(server.guild.id))
    await server.env.settle()
    assert not await server.knows("regretted")
    await server.prefix("train history")
    assert await server.knows("regretted")


async def test_an_edit_of_an_exported_message_is_not_learned_while_learning_is_off(server):
    sent = await server.alice.send(server.channel, "original words")
    record = {"id": str(sent.id), "type": "Default", "timestamp": "2024-01-01T00:00:00Z"}
    record |= {"author": {"id": str(server.alice.id), "name": "x", "isBot": False}, "content": sent.content}
    await server.train(json.dumps({"messages": [record]}).encode(), name="x.json")
    assert await server.knows("original")
    for word in ("second", "third"):
        await server.alice.edit(sent, f"{word} words")
        assert not await server.knows(word) and not await server.knows("original")
        await server.library.learner.flush()


async def test_a_delete_in_an_archived_thread_outlasts_a_network_error(server, monkeypatch):
    await server.prefix("learn", "on")
    thread = await server.thread()
    sent = await server.alice.send(thread, "dusty words")
    guild, fetch = server.bot.get_guild(server.guild.id), server.bot.http.get_channel
    guild._remove_thread(guild.get_thread(thread.id))

    async def fail_once(number):
        monkeypatch.setattr(server.bot.http, "get_channel", fetch)
        raise aiohttp.ClientError

    monkeypatch.setattr(server.bot.http, "get_channel", fail_once)
    server.env.backend.delete_message(thread.id, sent.id)
    await server.env.settle()
    assert not await server.knows("dusty")


async def test_history_asked_for_in_a_thread_is_announced_in_the_channel(server):
    await server.prefix("train history", at=await server.thread())
    assert any("optout" in message.content for message in server.channel.history())


async def test_an_imitation_is_traced_to_its_member(server):
    await server.prefix("learn", "on")
    for number in range(20):
        await server.bob.send(server.channel, f"so zebras like quiet mornings {number}")
    own = await server.alice.send(server.channel, "zebras like quiet mornings")
    await server.send(f"!markov {server.alice.mention}")
    assert (await server.send("!markov sources")).endswith(str(own.id))


@pytest.mark.parametrize("phrase", ["Raven.", "‘raven’", '"the raven!"'])
async def test_a_ban_holds_whatever_marks_it_was_typed_with(server, phrase):
    await server.train()
    await server.prefix("ban", phrase)
    assert "banned" in await server.prefix("say", "the raven")


@pytest.mark.parametrize(
    "typed", ["?m opt out", "?m Optout.", "!markov optout", "！markov opt-out", "{} optout"]
)
async def test_every_way_of_opting_out_works(server, typed):
    await server.prefix("settings", prefix="?m")
    assert "opted out" in await server.send(typed.format(server.bot.user.mention), by=server.alice)


async def test_what_a_phone_adds_is_ignored(server):
    await server.train()
    said = await server.send("! markov, “the raven” K=3, n=2, words=8 - 12.")
    assert said.count("The raven") == 2 and '"' not in said


async def test_a_slash_commands_first_field_takes_options_too(server):
    await server.train()
    assert (await server.slash("say", "the raven n=2")).count("The raven") == 2
    assert "nothing from that member" in await server.slash("say", server.bob.mention)
    assert "k must be" in await server.slash("say", "k=banana")


def test_a_small_host_gets_lower_limits():
    assert Limits(**limits_for(512)) == Limits(chain_mb=33, upload_mb=25)
    assert Limits(**limits_for(16_000)) == Limits()
