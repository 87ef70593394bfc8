import base64
import random
import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.text.chat import clean_chat
from engine.text.links import is_gif_link
from engine.text.secrets import drop_secrets, redact


def made_up(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


# Made up, and put together here so that no scanner takes them for real.
KEYS = [
    "gh" + "p_" + made_up(36),
    "gh" + "p_" + "x" * 36,
    "github" + "_pat_" + made_up(22) + "_" + made_up(59),
    "AK" + "IA" + "EXAMPLEEXAMPLE00",
    "xo" + "xb-" + "1111111111-2222222222-" + made_up(24),
    "s" + "k-" + made_up(48),
    ".".join([base64.b64encode(b"123456789012345678").decode(), made_up(6), made_up(38)]),
    ".".join(["ey" + "JhbGciOiJub25lIn0", made_up(30), made_up(43)]),
    "123456789:" + made_up(35),
    made_up(20),
    made_up(32, "0123456789abcdef"),
    made_up(32, string.ascii_uppercase + "234567"),
    made_up(40, string.ascii_letters + "0123456789+/") + "==",
    "-".join(made_up(length, "0123456789abcdef") for length in (8, 4, 4, 4, 12)),
]
ADDRESSES = """kit.orr@example.org <kit+x@mail.example.co.uk> jörg@bücher.example kit@example.notatld
    192.0.2.7 999.1.2.3 198.51.100.7:8303 203.0.113.0/24 2001:db8::8a2e:370:7334 [2001:db8::1]:443
    fe80::1%eth0 2001:0db8:0000:0000:0000:ff00:0042:8329 ::ffff:192.0.2.7 00:00:5e:00:53:01""".split()  # noqa: SIM905
NUMBERS = [
    "+1 555 010 0123",
    "+44 (0)20 7946 0958",
    "+4915550100123",
    "(555) 010-0123",
    "555-010-0123",
    "555.010.0123",
    "1-800-555-0199",
    "555–010–0123",
    "555-0123",
    "5550100123",
    "07700 900123",
    "06 39 98 12 34",
    "030/23125123",
    "０９０-５５５０-０１２３",
    " ".join(["4111", *["1111"] * 3]),
    "-".join(["1234", "5678", "9012", "3456"]),
    "4" + "0" * 15,
    "3782 " + "822463 " + "10005",
    "DE00 " + "1234 5678 " * 2 + "90",
]
LINKS = r"""discord.gg/abc DISCORD.GG/abc discord.gift/AbCdEf123 discordapp.com/invite/abc .gg/abc
    evil.io/phish example.com example.xyz free-nitro.ru example.co.uk t.me/abc docs.rs/abc
    example.sh:8080 example.dev?ref=1
    пример.рф/путь steam://run/1 www.example.zip mailto:kit magnet:?xt=abc discord\.gg/abc discord.gg\abc
    disc**ord.g**g/abc discord.||gg||/abc ｄｉｓｃｏｒｄ．ｇｇ／ａｂｃ discord。gg/abc""".split()  # noqa: SIM905
GIF = "https://tenor.com/view/cat-waves-gif-12345678901234567890"


@pytest.mark.parametrize("secret", [*KEYS, *ADDRESSES, *NUMBERS, *LINKS, "discord.\u200bgg/abc"])
def test_a_secret_goes_and_the_rest_stays(secret):
    assert drop_secrets(f"it is {secret} I think") == "it is I think"
    assert drop_secrets(secret) == ""
    assert re.fullmatch(r"so  <?…[>:…]*\nok", redact(f"so  {secret}\nok"))
    if "||" not in secret:
        assert clean_chat(f"**it** is `{secret}` I think") == "it is I think"


@pytest.mark.parametrize(
    "text",
    [
        "1,250 or 1,250,000,000 or 1 250 000 000 or 1.250.000.000 or 1000000000",
        "in 2019, 1914-1918 and 2019 2020 2021 2022",
        "3.11.2 v1.2.3.4 2.6.15-26-386 10.0.19041.1234 3.14159265358979",
        "2024-03-15 15.03.2024 3/15/2024 2024-03-15 12:30:45 12 2024-03-15 20240315",
        "$1,299.99 €1.299,99 $1234567890 100-2000 10 20 30 40 50 1 2 3 4 5 6 7 8 9 10",
        "main.py notes.md libc.so.6 run.sh chat.zip book.txt a.tar.gz /etc/apt/sources.list.d/x node.js/npm",
        "<:raven:123456789012345678> <a:x1Y2z3W4v5U6t7S8:123456789012345678> :100::100: 👩‍🔧",
        "std::vector a::b user.name this.id ASP.NET e.g. done.Now wait...what root@box icon@2x.png",
        "GetCharacterByClientId linux-image-2.6.15-26-386 internationalization hahahahahahahahahahahaha",
        "my password is wrong, and the token: expired",
    ],
)
def test_what_only_looks_like_one_stays(text):
    assert clean_chat(text) == redact(text) == text


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("is it kit@example.org?", "is it?"),
        ("ask me (555-010-0123) or Ann (at 192.0.2.7)", "ask me or Ann (at)"),
        ("mail kit@here.example now", "mail now"),
        ("call 555-010-0123 2 times on 2024-03-15", "call 2 times on 2024-03-15"),
        ("我的邮箱是kit@example.org谢谢", "我的邮箱是 谢谢"),
        ("my password is hunter22 ok", "my password is ok"),
        ("ask @15550100456 or @\u2068+1 555 010 0123\u2069 for it", "ask someone or someone for it"),
        ("a\n-----BEGIN " + "PRIVATE KEY-----\nabc\nde==\n-----END " + "PRIVATE KEY-----\nb", "a\nb"),
        ("discord.gg</abc:1>", ""),
        ("> theirs\nmine\n  > theirs", "mine"),
        ("mine\n>>> theirs\nand theirs", "mine"),
        ("```\n>>> 1 + 1\n```\n>mine > yours", ">mine > yours"),
    ],
)
def test_cleaning(text, cleaned):
    assert clean_chat(text) == cleaned


def test_the_gate_leaves_discords_own_markup():
    text = "<#123456789012345678> <@&123456789012345678>  <t:1700000000:R>"
    assert redact(text) == text


PIECES = r"""discord .gg gg / . abc </abc:1> <@1> <t:1> ** * _ __ ` || ~~ \ [ ]( ) http :// @ everyone > - #
    555 010 0123 :: example .com""".split()  # noqa: SIM905


@settings(derandomize=True, deadline=None, max_examples=1500)
@given(st.lists(st.sampled_from([*PIECES, " ", "\n", "\u200b", "\0", GIF]), max_size=12).map("".join))
def test_cleaning_is_idempotent_and_builds_no_link(text):
    names = {1: "gg/"}
    cleaned = clean_chat(text, names)
    assert clean_chat(cleaned, names) == redact(cleaned) == cleaned
    assert redact(redact(text)) == redact(text)
    for safe in (cleaned, redact(text)):
        assert not re.search(r"discord\.gg/\w|https?://|example\.com\b", safe)


@pytest.mark.parametrize(
    "link",
    [
        GIF,
        "https://tenor.com/pt-BR/view/gato-gif-123",
        "https://media1.tenor.com/m/AbC_dEf-123AAAAC/cat.gif",
        "https://giphy.com/gifs/cat-AbCdEf123",
        "https://media2.giphy.com/media/v1.Y2lkPTc5/AbCdEf123/giphy.gif",
        "https://klipy.com/gifs/cat-waves",
    ],
)
def test_gif_links_stay_where_asked(link):
    assert is_gif_link(link)
    assert clean_chat(f"ha {link} example.com", keep_gifs=True) == f"ha {link}"
    assert clean_chat(f"ha {link}") == "ha"
    assert clean_chat(f"> {link}\n||{link}||", keep_gifs=True) == ""


@pytest.mark.parametrize(
    "link",
    [
        "https://tenor.com.evil.example/view/cat-1",
        "https://tenor.com@evil.example/view/cat-1",
        "https://eviltenor.com/view/cat-1",
        "https://evil.example/https://tenor.com/view/cat-1",
        "https://tenor.com/view/cat-1?next=discord.gg/abc",
        "https://tenor.com/view/../users/kit",
        "https://tenor.com/view/cat%2F..%2Fusers",
        "http://tenor.com/view/cat-1",
    ],
)
def test_other_links_are_no_gifs(link):
    assert not is_gif_link(link)
    assert clean_chat(link, keep_gifs=True) == ""
