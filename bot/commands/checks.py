"""Who may run a command. It runs for typed commands, slash commands and clicks alike."""

import asyncio

from bot.commands.command import Trait
from bot.commands.context import Context
from bot.services.failures import NotAllowed, Silenced

_COMPILE_WAIT = 2.0  # seconds


def require_welcome(ctx: Context) -> None:
    """Refuse whoever may not make the bot speak here. Nobody is kept from their rights."""
    chosen, traits = ctx.preferences, ctx.command.traits
    if Trait.PRIVATE in traits and Trait.MANAGE not in traits:
        return
    if ctx.author.id in chosen.blocked and not ctx.permissions_of_asker.manage_guild:
        raise Silenced("You may not use me here.")
    if Trait.MANAGE in traits:
        return
    if chosen.talk == "no":
        raise Silenced("I do not talk in this channel.")
    if chosen.users and not (ctx.has_role(chosen.users) or ctx.is_manager):
        raise NotAllowed(f"You need the <@&{chosen.users}> role to use me here.")


async def admit(ctx: Context) -> bool:
    """Refuse a non-manager's managing, and anyone's haste."""
    require_welcome(ctx)
    traits = ctx.command.traits
    if ctx.unprompted:
        return ctx.services.compiled.is_set()
    if Trait.MANAGE not in traits:
        ctx.cool_down(apart=Trait.PRIVATE in traits)
    elif not ctx.home:
        raise NotAllowed("That command works only in a server's channel.")
    elif not ctx.is_manager:
        own = f" `{ctx.typed} optout` erases your own messages." if ctx.command.name == "forget" else ""
        raise NotAllowed(f"You need the Manage Channels permission in {ctx.home.mention} for that.{own}")
    ctx.start_working()
    if not traits and not ctx.services.compiled.is_set():
        try:
            await asyncio.wait_for(ctx.services.compiled.wait(), _COMPILE_WAIT)
        except TimeoutError:
            await ctx.answer("I have just started, and am still compiling. The answer will follow.")
            await ctx.services.compiled.wait()
    return True
