import logging
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.gate import Gate
from bot.logs import DiscreetFormatter
from bot.markdown import LIMIT, with_notes
from engine.chain.bans import NO_BANS

plain, speech = Gate(NO_BANS).plain, Gate(NO_BANS).speech

MARKUP = re.compile(r"<[@#]|@everyone|@here|\]\(|```|#\s|^\s*>+\s", re.MULTILINE)
PIECES = ["<", "@", "#", "-#", ">", " ", "\n", "`", "\\", "[a]", "(b)", "everyone", "1", "*"]


@pytest.mark.parametrize("text", ["*so* **very** `odd` ~~no~~", "<:raven_2:123> hi", "#general, 2 > 1"])
def test_speech_keeps_emphasis_and_emoji(text):
    assert speech(text) == text


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_nothing_makes_a_block_a_link_or_a_mention(text):
    assert not MARKUP.search(speech(text)) and not MARKUP.search(plain(text))


def test_plain_text_has_no_emphasis():
    assert plain(r"*a* \_b <:c_d:1>") == r"\*a\* \\\_b <:c_d:1>"


@given(st.lists(st.integers(1, 3000), min_size=1, max_size=12))
def test_everything_fits_and_the_notes_survive(lengths):
    text = with_notes([("word " * length)[:length] for length in lengths], ["a note"], "\n\n")
    assert len(text) <= LIMIT and text.endswith("\n-# a note")


def test_the_log_shows_no_token_and_no_exception_message():
    words = " ".join(["private", "words"])
    try:
        try:
            raise KeyError(words)
        except KeyError as error:
            raise ValueError(words) from error
    except ValueError as error:
        record = logging.makeLogRecord({"msg": "with s3cret", "exc_info": (ValueError, error, None)})
    line = DiscreetFormatter("s3cret").format(record)
    assert "KeyError" in line and "ValueError" in line and "test_markdown.py" in line
    assert words not in line and "s3cret" not in line
