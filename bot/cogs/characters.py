"""`speakers`, `scene` and `invent`."""

import dataclasses
import re

from discord import app_commands
from discord.ext import commands

from bot import markdown
from bot.commands.arguments import complete_speaker
from bot.commands.buttons import Ask
from bot.commands.command import Group, Trait, command
from bot.commands.context import Context
from bot.commands.sentences import Sentences, member_name, no_text, request_for, voice_for
from engine.errors import NoChainError, UserError
from engine.options import MAX_K, split_names
from engine.selection import Selection

_MEMBER = re.compile(r"<@!?(\d{1,19})>")
_LISTED = 30


class Characters(commands.Cog):
    def __init__(self, sentences: Sentences) -> None:
        self._sentences = sentences

    @command("", Trait.NONE, Group.CAST, from_="Another chain or #channel")
    @app_commands.rename(from_="from")
    async def speakers(self, ctx: Context, *, from_: str = "") -> None:
        """List the characters that I can speak as."""
        voice = await voice_for(ctx, Ask(options={"from": from_}))
        found, gate = await voice.ask(lambda own: own.speakers()), ctx.gate
        if not found:
            raise UserError("This text has no speakers. Plays, novels with dialogue and chat exports do.")
        names = [f"{gate.plain(markdown.fit(each.name, 40))} ({each.words:,})" for each in found[:_LISTED]]
        more = f", and {len(found) - _LISTED:,} more" * (len(found) > _LISTED)
        note = f"The figures are words. Try `{ctx.typed} say as=NAME`, or `{ctx.typed} scene A B`."
        await ctx.answer(
            markdown.with_notes([f"**Speakers:** {', '.join(names)}{more}"], [note, *ctx.notes_on(voice)])
        )

    @command(
        "A B [C]",
        Trait.NONE,
        Group.CAST,
        speakers="Two or three characters or @members; put commas between names with spaces",
        about="What they talk about",
        n="How many lines",
        from_="Another chain or #channel",
    )
    @app_commands.autocomplete(speakers=complete_speaker)
    @app_commands.rename(from_="from")
    async def scene(
        self,
        ctx: Context,
        speakers: str,
        *,
        about: str = "",
        n: app_commands.Range[int, 2, 12] = 6,
        from_: str = "",
    ) -> None:
        """Write a short dialogue, in which each line picks up from the last."""
        listed, _, topic = speakers.partition(" about ")
        names, ask = split_names(listed), Ask(about or topic, options={"from": from_})
        if not 2 <= len(names) <= 3:
            raise UserError("A scene needs two or three speakers. Put commas between names that have spaces.")
        sources = await ctx.services.voices.parse(from_, ctx.server) if from_ else ()
        members = [int(found[1]) if (found := _MEMBER.fullmatch(name)) else 0 for name in names]
        own = {member: ctx.choose(sources, member).selections[0].parts[0] for member in members if member}
        choice = ctx.choose(sources)
        casts = [
            Selection(
                tuple(
                    own.get(member) or dataclasses.replace(text.parts[0], speaker=name)
                    for member, name in zip(members, names, strict=True)
                )
            )
            for text in choice.selections
        ]
        voice = await ctx.voice(ask.start, choice._replace(selections=casts))
        request = request_for(ctx, ask)
        try:
            lines, imitated = await voice.ask(lambda own: (own.scene(request, n), own.imitated))
        except NoChainError as error:
            raise no_text(voice, error) from None
        characters, gate = iter(imitated), ctx.gate
        labels = [
            await member_name(ctx, each) if each else gate.plain(next(characters).name) for each in members
        ]
        said = [utterance for _, utterance in lines]
        self._sentences.last[ctx.channel.id] = ask, said[-1].text
        rows = [f"**{labels[who]}:** {gate.speech(utterance.text)}" for who, utterance in lines]
        await ctx.answer(markdown.with_notes(rows, await self._sentences.labels(ctx, voice, said)))

    @command(
        "[START]",
        Trait.NONE,
        Group.CAST,
        start="The first letters; a capital asks for names",
        k="Letters of context; 3 if left out",
        n="How many words",
        as_="In this character's style",
        from_="Another chain or #channel",
    )
    @app_commands.autocomplete(as_=complete_speaker)
    @app_commands.rename(as_="as", from_="from")
    async def invent(
        self,
        ctx: Context,
        start: str = "",
        *,
        k: app_commands.Range[int, 1, MAX_K] | None = None,
        n: app_commands.Range[int, 1, 25] = 5,
        as_: str = "",
        from_: str = "",
    ) -> None:
        """Make up words and names in the text's style."""
        voice = await voice_for(ctx, Ask(start, options={"as": as_, "from": from_}))
        words = await voice.ask(lambda own: own.invent(start, k, n))
        await ctx.answer(
            markdown.with_notes(
                [", ".join(map(ctx.gate.plain, words))], await self._sentences.labels(ctx, voice, [])
            )
        )
