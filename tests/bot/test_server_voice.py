"""One voice for a whole server."""

import asyncio
import os
import random
import re
import sys
from pathlib import Path

import discord
import pytest

from engine.readers import read_path
from tests.corpora import babble
from tests.standin import BotProcess, StandIn

VIEW = str(discord.Permissions(view_channel=True).value)


@pytest.fixture
async def town(server):
    """A public channel besides the general one, and a staff channel; each has heard a word of its own."""
    server.lounge, server.staff = (server.guild.create_text_channel(name) for name in ("lounge", "staff"))
    await server.hide(server.staff)
    await server.prefix("settings", by=server.owner, cooldown="0", scope="server")
    await server.prefix("learn", "on all", by=server.owner)
    await server.prefix("learn", "on", at=server.staff)
    await server.prefix("use", "server", by=server.owner, scope="server")
    await server.alice.send(server.channel, "apples are sweet")
    await server.bob.send(server.lounge, "lemons are sour")
    await server.admin.send(server.staff, "secrets are heavy")
    return server


async def offered(server, at, typed):
    return [each["value"] for each in await server.admin.autocomplete(at, "markov say", "start", typed)]


async def test_each_channel_hears_what_its_viewers_could_read(town, do):
    assert "lemons are" in await do("say", "lemons")
    assert "secrets are" in await do("say", "secrets", at=town.staff)
    assert "lemons are" in await do("say", "lemons", at=town.staff)
    assert "secrets" not in await do("say", "secrts")
    assert "heavy" not in await do("predict", "are") and "heavy" in await do("predict", "are", at=town.staff)
    assert "2 messages" in await do("stats") and "3 messages" in await do("stats", at=town.staff)
    assert await offered(town, town.channel, "s") == ["sour", "sweet"]
    assert "nothing from that member" in await do("say", member=town.admin)
    assert "lemons" in await do("say", member=town.bob)
    assert "cannot speak" in await town.send(f"!markov from={town.staff.mention}")


async def test_changes_show_with_the_next_command(town):
    later = town.guild.create_text_channel("later")
    await town.env.settle()
    sent = await town.alice.send(later, "plums are late")
    assert await offered(town, town.channel, "p") == ["plums"]
    await town.alice.delete(sent)
    assert await offered(town, town.channel, "p") == []
    await town.hide(town.lounge)
    assert await offered(town, town.channel, "l") == []
    await town.admin.send(town.lounge, "whispered words")
    assert not await town.knows("whispered", town.lounge)


async def test_a_channels_own_off_outlasts_the_servers_on(town):
    await town.prefix("learn", "off", at=town.lounge)
    assert "switched off there" in await town.prefix("learn", "on all", by=town.owner)
    await town.bob.send(town.lounge, "unheard words")
    assert not await town.knows("unheard", town.lounge)
    assert "not learning" in await town.prefix("privacy", at=town.lounge)
    assert "I am learning" in await town.prefix("privacy")


async def test_a_gated_server_names_the_role_that_counts_as_everyone(server):
    role = server.guild.create_role("Member")
    await server.hide(server.channel)
    await server.overwrite(server.channel, role, view_channel=True)
    await server.overwrite(server.channel, server.owner, view_channel=True)
    assert "role=@Member" in await server.prefix("learn", "on all", by=server.owner)
    assert server.channel.mention in await server.prefix("learn", "on all", by=server.owner, role=role)


@pytest.mark.parametrize(
    "typed",
    [
        "learn on all",
        "train history all",
        "use server scope=server",
        "ban x scope=server",
        "setup",
        "settings slurs=yes",
    ],
)
async def test_server_wide_changes_need_manage_server_or_the_moderators_role(server, typed):
    assert "Manage Server" in await server.send(f"!markov {typed}")
    role = server.guild.create_role("Mods")
    moderator = server.guild.add_member(server.env.create_user("mod"), roles=[role])
    await server.prefix("settings", by=server.owner, moderators=role)
    assert "You need" not in await server.send(f"!markov {typed}", by=moderator)
    assert "Manage Server" in await server.prefix("settings", by=moderator, log=server.channel)


async def test_setup_does_it_all_in_one_message(server):
    lounge = server.guild.create_text_channel("lounge")
    await server.bob.send(lounge, "lemons are sour")
    await server.prefix("setup", by=server.owner)
    form = server.last
    await server.owner.select(form, [server.channel], custom_id="setup-talk")
    await server.owner.select(form, ["0.5"], custom_id="setup-chance")
    assert "Only the member who asked" in (await server.alice.click(form, label="Start")).response.content
    await server.owner.click(form, label="Start")
    assert "lemons are" in await server.prefix("say", "lemons")
    assert await server.prefix("say", at=lounge) is None
    assert "chance=0.5" in await server.prefix("settings")


async def test_settings_show_where_each_value_comes_from(town):
    await town.prefix("settings", by=town.owner, k="3", alpha="0.1", scope="server")
    said = await town.prefix("settings", k="4")
    assert re.search(r"`k=4`.*\(channel\)\n`alpha=0.1`.*\(server\)", said)
    assert "`k=3`" in await town.prefix("settings", reset="k")
    assert town.lounge.mention in await town.prefix("settings", by=town.owner, scope="server")


async def test_a_servers_vectors_come_from_open_channels_and_go_when_one_closes(town):
    rng = random.Random(0)
    topics = [
        [kind + letter for letter in "abcdefghijklmnopqrstuvwxyz"] for kind in ("cat", "ship", "pie", "elm")
    ]
    text = "\n".join(" ".join(rng.choices(topic, k=12)) for topic in topics * 1000)
    await town.train(text.encode(), at=town.lounge)
    await town.train(b"hidden cata words\n" * 50, at=town.staff)
    await town.prefix("train vectors", by=town.owner, mode="cbow")
    assert "` cat" in await town.prefix("similar", "cata")
    assert "` " not in await town.prefix("similar", "hidden", at=town.staff)
    await town.hide(town.lounge)
    assert "vectors" in await town.prefix("similar", "apples")
    assert not any(each.has_vectors for each in await town.library.chains())


def chat():
    """Real chat, if TEST_CHAT names an export."""
    if path := os.environ.get("TEST_CHAT"):
        return [message.text for document in read_path(Path(path)) for message in document.messages]
    return list(babble(2500))


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in's process needs POSIX signals")
async def test_25_channels_in_three_commands_with_no_leak():
    async with StandIn() as discord:
        guild, texts = discord.add_guild(), chat()
        private = {"permission_overwrites": [
            {"id": str(guild.id), "type": 0, "allow": "0", "deny": VIEW},
            {"id": str(discord.bot.id), "type": 1, "allow": VIEW, "deny": "0"},
        ]}  # fmt: skip
        kinds = [{}] * 17 + [{"type": 15}, {"type": 2}] + [private] * 3 + [{"nsfw": True}] * 3
        homes = [discord.add_channel(guild, f"c{number}", **kind) for number, kind in enumerate(kinds)]
        places = [discord.add_thread(home) if home.fields.get("type") == 15 else home for home in homes]
        marks = [f"mark{letter}ish" for letter in "abcdefghijklmnopqrstuvwxy"]
        for number, place in enumerate(places):
            discord.add_history(place, [*texts[number::25], f"i think the {marks[number]} is good"])

        async def ask(place, text):
            return (await discord.ask(place, f"!markov {text}", author=discord.admin)).text

        async with BotProcess(discord, ready_text="Ready"):
            said = await ask(homes[0], "learn on all")
            assert "age-restricted" in said and "not open to everyone" in said
            await ask(homes[0], "train history all")
            await ask(homes[0], "use server scope=server")
            await discord.wait_for(lambda message: message.text.startswith("Done"), timeout=300)
            assert sum("optout" in each.text for each in discord.sent if each.channel is not homes[0]) == 0

            await ask(homes[0], "settings cooldown=0 scope=server")
            for place in places[19:]:
                await ask(place, "learn on")
                await discord.say(place, f"i think the {marks[places.index(place)]} is good")
            for number in (0, 17, 18, 19, 22):
                audible = {
                    *range(19),
                    *(range(19, 22) if number == 19 else range(22, 25) if number == 22 else ()),
                }
                answers = [await ask(places[number], f"about {mark}") for mark in marks]
                known = {at for at, answer in enumerate(answers) if "don't know" not in answer}
                assert known == audible
                extras = await asyncio.gather(
                    *(ask(places[number], each) for each in ("n=10", "predict i think the"))
                )
                heard = {
                    marks.index(mark)
                    for at, text in enumerate([*answers, *extras])
                    for mark in re.findall(r"mark\wish", text)
                    if at >= 25 or mark != marks[at]
                }
                assert heard <= audible
