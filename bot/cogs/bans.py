"""Words that must not be said."""

import re

from discord.ext import commands

from bot import markdown
from bot.commands.command import Trait, command
from bot.commands.context import Context
from engine.chain.bans import normal_phrase
from engine.errors import UserError

_MOST_BANS, _LONGEST_BAN = 200, 100


class Bans(commands.Cog):
    @command(
        "[PHRASE]", Trait.MANAGE | Trait.PRIVATE, phrase="What never to say; without it, I list the bans"
    )
    async def ban(self, ctx: Context, phrase: str = "") -> None:
        """Never say a word or phrase here, whenever it was learned."""
        if re.search(r"\w, ", phrase):
            raise UserError("Ban one word or phrase at a time, and leave out a phrase's commas.")
        bans, phrase = ctx.preferences.bans, normal_phrase(phrase)
        if not phrase:
            hidden = ", ".join(f"||{markdown.plain(ban)}||" for ban in bans)
            await ctx.answer(f"Banned here: {hidden}" if bans else "Nothing is banned here.")
            return
        if len(phrase) > _LONGEST_BAN:
            raise UserError(f"A banned phrase can have at most {_LONGEST_BAN} characters.")
        if len(bans) >= _MOST_BANS and phrase not in bans:
            raise UserError(f"A channel can ban at most {_MOST_BANS} phrases. Unban one first.")
        await ctx.services.preferences.revise_bans(ctx.managed, lambda old: old | {phrase})
        await ctx.answer("Banned. I will not say that here, in any letter case.")

    @command("PHRASE", Trait.MANAGE | Trait.PRIVATE, phrase="What to allow again")
    async def unban(self, ctx: Context, phrase: str) -> None:
        """Allow a banned word or phrase again."""
        phrase = normal_phrase(phrase)
        if phrase not in ctx.preferences.bans:
            raise UserError(f"That is not banned here. {ctx.typed} ban lists what is.")
        await ctx.services.preferences.revise_bans(ctx.managed, lambda old: old - {phrase})
        await ctx.answer("Unbanned.")
