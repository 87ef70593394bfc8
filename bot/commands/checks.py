"""Who may run a command. discord.py runs this for typed and slash commands alike."""

from bot.commands.command import Trait
from bot.commands.context import Context
from bot.services.failures import NotAllowed


def admit(ctx: Context) -> bool:
    """Refuse a non-manager's managing, and anyone's haste. It runs after the cogs' own `bot_check`s."""
    if ctx.unprompted:
        return True
    if Trait.MANAGE not in ctx.command.traits:
        ctx.cool_down(apart=Trait.PRIVATE in ctx.command.traits)
    elif not ctx.home:
        raise NotAllowed("That command works only in a server's channel.")
    elif not ctx.is_manager:
        own = f" `{ctx.typed} optout` erases your own messages." if ctx.command.name == "forget" else ""
        raise NotAllowed(f"You need the Manage Channels permission in {ctx.home.mention} for that.{own}")
    ctx.start_working()
    return True
