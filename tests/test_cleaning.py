import re
import unicodedata
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.text.chat import clean_chat
from engine.text.commands import is_command

NAMES = {1: "Ann", 2: "moderators", 3: "general", 4: "@everyone", 5: "<@1>", 6: "7", 8: "discord.gg/spam"}


@pytest.mark.parametrize(
    "text",
    [
        "an ordinary message, isn't it?",
        "nice 👩‍🔧 <:raven:123456> <a:wave:99>",
        "2 * 3 * 4 is more than 2*3*1",
        "my_file_name and/or /etc/fstab",
        "¯\\_(ツ)_/¯",
        ">:( awww. i <3 you",
        "می‌خواهم",
        "好" * 500,
        "สวัสดี" * 100,
        "one\ntwo",
    ],
)
def test_speech_is_unchanged(text):
    assert clean_chat(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("see https://example.com/a_b_c?d=*e* now", "see now"),
        ("see <HTTP://example.com> or (www.example.com) now", "see or now"),
        ("join discord.gg/abc or discord.com/invite/abc", "join or"),
        ("看https://example.com。很好", "看 。很好"),
        ("read [the guide](https://example.com/a_(b)) first", "read the guide first"),
        ("try\n```py\nprint(1)\n```\nand see", "try\nand see"),
        ("he ||dies\nat last|| there", "he there"),
        (
            "**bold**, *slanted*, __lined__, ***both***, ~~gone~~, `ls`",
            "bold, slanted, lined, both, gone, ls",
        ),
        ("a \\* b", "a * b"),
        ("> quoted\n>\n# Big\n-# small\n- item\n2. next", "Big\nsmall\nitem\nnext"),
        ("at <t:1700000000:R> use </markov say:123>", "at use /markov say"),
        ("spam\nspam\n spam \n\neggs\r\nspam", "spam\neggs"),
        ("a\0b\u202e \x1b[31mred\tc\ud83d", "ab red c"),
        ("  wide   gaps ", "wide gaps"),
        ("key " + "x" * 201 + " end", "key end"),
        ("好" + "x" * 201 + "好", "好好"),
        ("<:raven:123456789012345678>" * 10, " ".join(["<:raven:123456789012345678>"] * 10)),
        ("https://example.com", ""),
        ("", ""),
    ],
)
def test_what_is_not_speech_goes(text, cleaned):
    assert clean_chat(text) == cleaned


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("<@1> <@!1> <@&2> <#3>", "Ann Ann moderators #general"),
        ("<@9> <@&9> <#9>", "someone people somewhere"),
        ("hi @everyone and @here", "hi everyone and here"),
        ("<@4> <@5> <@8>", "everyone 1 someone"),
        ("<@<@6>> <@\x001>", "someone Ann"),
    ],
)
def test_mentions_become_names(text, cleaned):
    assert clean_chat(text, NAMES) == cleaned


def test_token_length_is_a_setting():
    assert clean_chat("abcde abcdef", token_length=5) == "abcde"


PIECES = [
    "<@",
    "<@&",
    "<#",
    "1",
    "6",
    ">",
    "@",
    "everyone",
    "*",
    "**",
    "`",
    "||",
    "\\",
    "\n",
    " ",
    "\0",
    "http://",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map("".join))
def test_nothing_that_comes_out_pings_or_controls(text):
    cleaned = clean_chat(text, NAMES)
    assert not re.search(r"<(@[!&]?|#)\d+>|@everyone|http://", cleaned)
    assert not any(unicodedata.category(mark) in ("Cc", "Cs") for mark in cleaned.replace("\n", ""))
    assert cleaned == cleaned.strip()


@pytest.mark.parametrize(
    "text", ["!markov", "!MARKOV say hi", " !play x", "?help", ".rank", "m!skip", "/me waves"]
)
def test_commands(text):
    assert is_command(text)


@pytest.mark.parametrize(
    "text",
    ["", "!!!", "! what", "...well", "/etc/fstab is odd", "$HOME is set", "-1", ";p", "hi!how are you"],
)
def test_speech_that_starts_like_a_command(text):
    assert not is_command(text)


def test_a_custom_prefix_needs_a_boundary():
    assert is_command("raven say hi", "raven")
    assert not is_command("ravens fly", "raven")
    assert is_command(".say hi", ".")
    assert not is_command("...well", ".")


@given(
    st.lists(st.sampled_from([*"ab .:;-@'()“”…é1\n", "com", "www", "here", "@user1 ", "discord.gg", "a" * 9]))
)
def test_the_shortcut_for_plain_text_changes_nothing(parts):
    text = "".join(parts)
    with mock.patch("engine.text.chat._IS_PLAIN", lambda _: None):
        slow = clean_chat(text)
    assert clean_chat(text) == slow
