"""Answers a message: with words, an emoji or a GIF."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.chain.bans import Bans
from engine.chain.generator import Generator, Utterance, capitalised
from engine.chain.render import as_text
from engine.chain.view import View
from engine.options import Request
from engine.replies.answers import gather
from engine.replies.emoji import emoji_for, gif_for, is_emoji_only
from engine.replies.prompts import Corpus, prompt_of, spoken_tokens
from engine.replies.search import Search
from engine.text.links import GIF_LINK


class Reply(NamedTuple):
    utterance: Utterance
    confidence: float = 0.0  # from 0 to 1, that it fits
    emoji: tuple[str, ...] = ()  # that would do as a reaction, best first
    gif: str = ""  # a link to post instead


def reply(
    view: View,
    generator: Generator,
    text: str,
    context: Sequence[str],
    request: Request,
    bans: Bans,
    gifs: bool,
    reactions: bool,
) -> Reply:
    """`context` is the few messages before `text`, oldest first. With `gifs`, either may be a GIF's link."""
    text, shown = GIF_LINK.subn("", text)
    tokens, corpus = spoken_tokens(text), Corpus.of(view)
    prompt = prompt_of(view, tokens, context)
    answers = gather(view, corpus, prompt, generator.state)
    wordless = is_emoji_only(tokens)
    emoji = emoji_for(view, answers.evidence, generator, bans) if reactions or wordless else ()
    if gifs:
        link, share = gif_for(view, answers.rows, generator, bans)
        if link and (shown or generator.chance() < 2 * share):
            return Reply(Utterance(""), 1.0, emoji, link)
    if emoji and wordless:
        return Reply(Utterance(emoji[0]), 1.0, emoji)
    search = Search(view, corpus, prompt, answers, generator, bans)
    if answers.conversational and not request.is_plain and (best := search.best()):
        said = as_text(view.vocabulary, best.tokens)
        confidence = min(1.0, answers.likeness) / (1 + float(np.exp(-best.score)))
        return Reply(Utterance(capitalised(said) if view.punctuated else said), confidence, emoji)
    word = view.telling_word(text, bans)
    return Reply(
        generator.say(view, dataclasses.replace(request, start=word, about=bool(word)), bans), 0.0, emoji
    )
