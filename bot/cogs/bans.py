"""Words that must not be said, and members who must not teach or command the bot."""

import io
import re
from functools import partial
from typing import Any

import discord
from discord.ext import commands

from bot.commands.clicks import AskersView, run_click
from bot.commands.command import SCOPE, Trait, command, scope_choices
from bot.commands.context import Context
from bot.commands.erasing import erase
from bot.gate import Gate
from bot.services.preferences import Scope
from engine.chain.bans import NO_BANS, SHORTEST_PREFIX, is_prefix, normal_phrase
from engine.errors import UserError
from engine.library import Library
from engine.options import Criteria
from engine.readers import read_list
from engine.reports import counted

_MOST_BANS, _LONGEST_BAN, _LARGEST_LIST = 5000, 100, 1 << 20
_TRAITS = Trait.MANAGE | Trait.PRIVATE


class Bans(commands.Cog):
    def __init__(self, library: Library) -> None:
        self._library = library

    @command(
        "[PHRASE | PREFIX* | @member] [+ a list]",
        _TRAITS,
        phrase="What never to say; without it, I list the bans",
        member="Stop this member teaching and commanding me",
        file="A list, with a phrase on each line",
        scope=SCOPE,
    )
    @scope_choices
    async def ban(
        self,
        ctx: Context,
        phrase: str = "",
        file: discord.Attachment | None = None,
        *,
        member: discord.User | None = None,
        scope: str | None = None,
    ) -> None:
        """Never say a word or phrase here, whenever it was learned.

        It holds for plurals and disguises too. `PREFIX*` bans every word that starts so. A channel's bans
        add to its server's.
        """
        target = ctx.scope(scope)
        if re.search(r"\w, ", phrase):
            raise UserError(
                "Ban one word or phrase at a time, and leave out a phrase's commas. Or attach a list."
            )
        if member and (phrase or ctx.message.attachments):
            raise UserError("Ban a member or a phrase, not both at once.")
        if member:
            return await self._block(ctx, target, member)
        phrases, prefixes = _sorted_out([phrase, *await _attached(ctx)])
        if not (phrases or prefixes):
            return await _show(ctx, target)
        own = ctx.services.preferences.own(target)
        if (
            len({*own.get("bans", ()), *phrases}) + len({*own.get("ban_prefixes", ()), *prefixes})
            > _MOST_BANS
        ):
            raise UserError(
                f"A channel or a server can ban at most {_MOST_BANS:,} phrases. Unban some first."
            )
        await ctx.services.preferences.revise(target, bans=phrases.union, ban_prefixes=prefixes.union)
        ctx.audit(target, f"banned {(count := counted(len(phrases) + len(prefixes), 'phrase'))}")
        what = f" {count}" if ctx.message.attachments else ""
        await ctx.answer(
            f"Banned{what}. I will not say that {_where(target)}, in any letter case or disguise."
        )

    @command(
        "PHRASE | PREFIX* | @member",
        _TRAITS,
        phrase="What to allow again",
        member="Let this member teach and command me again",
        file="A list, with a phrase on each line",
        scope=SCOPE,
    )
    @scope_choices
    async def unban(
        self,
        ctx: Context,
        phrase: str = "",
        file: discord.Attachment | None = None,
        *,
        member: discord.User | None = None,
        scope: str | None = None,
    ) -> None:
        """Allow a banned word, phrase or member again."""
        target, book = ctx.scope(scope), ctx.services.preferences
        typed = {normal_phrase(each) for each in (phrase, *await _attached(ctx))} - {""}
        gone: dict[str, set[Any]] = {
            "bans": typed,
            "ban_prefixes": {each[:-1] for each in typed if each.endswith("*")},
            "blocked": {member.id} if member else set(),
        }
        if not (typed or member):
            raise UserError(
                f"Something is missing. Type {ctx.typed} unban PHRASE, or {ctx.typed} unban @member."
            )
        if not any(set(book.own(target).get(name, ())) & entries for name, entries in gone.items()):
            wider = any(set(getattr(ctx.preferences, name)) & entries for name, entries in gone.items())
            other = "without scope=server" if isinstance(target, discord.Guild) else "with scope=server"
            hint = f"Try it {other}." if wider else f"{ctx.typed} ban lists what is."
            raise UserError(
                "That is not banned "
                f"{'for the whole server' if isinstance(target, discord.Guild) else 'here'}. {hint}"
            )
        await book.revise(target, **{name: partial(_without, entries) for name, entries in gone.items()})
        ctx.audit(target, f"unbanned {member.mention if member else counted(len(typed), 'phrase')}")
        await ctx.answer("Unbanned.")

    async def _block(self, ctx: Context, target: Scope, member: discord.User) -> None:
        if member.id in (ctx.author.id, ctx.me.id):
            raise UserError("You cannot ban yourself or me.")
        await ctx.services.preferences.revise(target, blocked=lambda old: old | {member.id})
        ctx.audit(target, f"banned {member.mention}")
        offer = _Offer(ctx, self._library, member.id, isinstance(target, discord.Guild))
        offer.message = await ctx.answer(
            f"{member.mention} can no longer teach or command me {_where(target)}. What they taught is "
            "still there.",
            view=offer,
        )


class _Offer(AskersView):
    def __init__(self, ctx: Context, library: Library, member: int, whole_server: bool) -> None:
        super().__init__(ctx, 300, None)
        self._library, self._member, self._scope = library, member, "server" if whole_server else None

    @discord.ui.button(label="Erase what they taught", style=discord.ButtonStyle.danger)
    async def erase(self, interaction: discord.Interaction, _: discord.ui.Button[_Offer]) -> None:
        async def work(ctx: Context) -> None:
            scope = ctx.scope(self._scope)
            await self.close(ctx, "Erasing…")
            outcome = await erase(ctx, self._library, scope, Criteria(self._member))
            await interaction.edit_original_response(content=f"<@{self._member}> is banned. {outcome}")

        await run_click(interaction, "forget", work)


def _without(entries: set[Any], old: set[Any]) -> set[Any]:
    return old - entries


def _where(target: Scope) -> str:
    return "in this server" if isinstance(target, discord.Guild) else "here"


async def _attached(ctx: Context) -> list[str]:
    if sum(each.size for each in ctx.message.attachments) > _LARGEST_LIST:
        raise UserError("A list of bans can have at most 1 MB.")
    return [entry for each in ctx.message.attachments for entry in read_list(await each.read(), "The list")]


def _sorted_out(entries: list[str]) -> tuple[set[str], set[str]]:
    """The phrases, and the prefixes."""
    phrases, prefixes = set(), set()
    for phrase in filter(None, map(normal_phrase, entries)):
        if len(phrase) > _LONGEST_BAN:
            raise UserError(f"A banned phrase can have at most {_LONGEST_BAN} characters.")
        if not (phrase.endswith("*") and phrase[:-1].replace(" ", "").isalnum()):
            phrases.add(phrase)
        elif is_prefix(phrase[:-1]):
            prefixes.add(phrase[:-1])
        else:
            raise UserError(
                f"A prefix is the start of one word, of at least {SHORTEST_PREFIX} letters, and then *."
            )
    return phrases, prefixes


async def _show(ctx: Context, target: Scope) -> None:
    chosen = ctx.services.preferences.of(target)
    entries = sorted({*chosen.bans, *(f"{prefix}*" for prefix in chosen.ban_prefixes)})
    if not (entries or chosen.blocked):
        await ctx.answer(f"Nothing is banned {_where(target)}{', apart from slurs' * (not chosen.slurs)}.")
        return
    shown = [f"||{Gate(NO_BANS).plain(entry)}||" for entry in entries] + [
        f"<@{each}>" for each in chosen.blocked
    ]
    text = f"Banned in {target.mention if isinstance(target, discord.abc.GuildChannel) else 'the server'}: "
    if len(listed := ", ".join(shown)) < 1800:
        await ctx.answer_in_private(text + listed)
    else:
        lines = "\n".join([*entries, *(f"<@{each}>" for each in chosen.blocked)])
        await ctx.answer_in_private(
            text + "see the file.", file=discord.File(io.BytesIO(lines.encode()), "bans.txt")
        )
