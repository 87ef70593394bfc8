"""`say` and `about`, and the buttons under their answers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import discord
from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.arguments import complete_speaker, complete_word
from bot.commands.buttons import Action, Ask, ask_of, buttons_for
from bot.commands.clicks import run_click
from bot.commands.command import command, k_choices
from bot.commands.context import Context
from bot.commands.sentences import Sentences, no_text, request_for, voice_for
from bot.recent import Recent
from bot.services.failures import NotAllowed
from engine.errors import NoChainError
from engine.keys import SAMPLE
from engine.options import SAY_OPTIONS

Alpha = app_commands.Range[float, 0, 1]
Count = app_commands.Range[int, 1, 10]

_OPTIONS: dict[str, Any] = {
    "member": "Imitate this member, from their messages here",
    "k": "Words of context: low is wild, high is close to the text, auto reads best",
    "alpha": "Creativity: the chance, from 0 to 1, that a word is picked at random",
    "words": "A length such as 15, or a range such as 10-20",
    "n": "How many sentences, up to 10",
    "greedy": "Always take the likeliest word, until that goes round in a loop",
    "copies": "Allow sentences that repeat the text",
    "as_": "Speak as this character",
    "from_": "Other chains, #channels or @members, blended by weight: a:3,b:1",
}


class Speech(commands.Cog):
    def __init__(self, sentences: Sentences) -> None:
        self._sentences = sentences
        self._hinted: Recent[tuple[int, str], None] = Recent(5000)  # names that each channel was told about

    @command("[WORDS] [@member]", start="Words to start with", **_OPTIONS)
    @app_commands.autocomplete(start=complete_word, as_=complete_speaker)
    @app_commands.rename(as_="as", from_="from")
    @k_choices
    async def say(
        self,
        ctx: Context,
        start: str = "",
        *,
        member: discord.User | None = None,
        k: str | None = None,
        alpha: Alpha | None = None,
        words: str | None = None,
        n: Count = 1,
        greedy: bool = False,
        copies: bool = False,
        as_: str = "",
        from_: str = "",
    ) -> None:
        """Make up a sentence, starting with your words.

        After the prefix, `say` is needed only when your first word is also a command.
        """
        await self._speak(
            ctx,
            _ask(start, False, member, k, alpha, words, n, greedy, copies, as_, from_),
            [member] if member else [],
        )

    @command("WORDS [@member]", topic="Words to build the sentence around", **_OPTIONS)
    @app_commands.autocomplete(topic=complete_word, as_=complete_speaker)
    @app_commands.rename(as_="as", from_="from")
    @k_choices
    async def about(
        self,
        ctx: Context,
        topic: str,
        *,
        member: discord.User | None = None,
        k: str | None = None,
        alpha: Alpha | None = None,
        words: str | None = None,
        n: Count = 1,
        greedy: bool = False,
        copies: bool = False,
        as_: str = "",
        from_: str = "",
    ) -> None:
        """Make up a sentence with your words anywhere in it."""
        await self._speak(
            ctx,
            _ask(topic, True, member, k, alpha, words, n, greedy, copies, as_, from_),
            [member] if member else [],
        )

    @commands.Cog.listener()
    async def on_sentence_button(self, interaction: discord.Interaction, action: Action, asker: int) -> None:
        async def repeat(ctx: Context) -> None:
            ask = ask_of(ctx.message)
            request = request_for(ctx, ask)
            await self._speak(ctx, ask.wilder(request.k, request.alpha) if action is Action.WILDER else ask)

        async def delete(ctx: Context) -> None:
            if not (ctx.author.id == asker or ctx.is_manager or ctx.permissions_of_asker.manage_messages):
                raise NotAllowed("Only the member who asked, or a moderator, can delete that.")
            await interaction.response.defer()
            await interaction.delete_original_response()

        if action is Action.DELETE:
            await run_click(interaction, "help", delete)  # like a right, it is never held up
        elif action is not Action.SOURCES:
            await run_click(interaction, "say", repeat)

    async def _speak(self, ctx: Context, ask: Ask, known: Sequence[discord.abc.User] = ()) -> None:
        request, count = request_for(ctx, ask), int(ask.options.get("n", 1))
        request = replace(request, room=3 * markdown.LIMIT // (2 * count))
        voice, place = await voice_for(ctx, ask), (ctx.channel.id, ask.start.casefold())
        may_hint = ask.start and not (ask.member or "as" in ask.options or place in self._hinted)
        try:
            said, speaker = await voice.sample(
                lambda own: (own.say(request, count), may_hint and own.speaker_called(ask.start)),
                vectors=ask.about,
                speakers=bool(may_hint),
            )
        except NoChainError as error:
            raise no_text(voice, error) from None
        notes = await self._sentences.labels(ctx, voice, said, known)
        if speaker and voice.key != SAMPLE:
            self._hinted[place] = None
            name = ctx.gate.bare(speaker).replace("`", "")
            notes.append(f"`as={f'"{name}"' if ' ' in name else name}` speaks in that character's own voice.")
        buttons = buttons_for(ask, ctx.author.id)
        await ctx.answer(self._sentences.compose(ctx, ask, said, notes), view=buttons)
        buttons.clear_items()  # they and their view refer to each other, which only the collector could free


def _ask(start: str, about: bool, member: discord.User | None, *values: object) -> Ask:
    options = zip(SAY_OPTIONS, values, strict=True)
    given = {name: str(value) for name, value in options if value not in (None, "") and value is not False}
    return Ask(start, about, member.id if member else 0, given)
