"""A command in words, for `help` and for the manual alike."""

from discord import AppCommandOptionType as Type

from bot.commands.command import Command, Trait

_VALUES = {Type.boolean: "yes/no", Type.user: "@someone", Type.channel: "#somewhere", Type.role: "@role"}


def heading(typed: str, name: str, command: Command) -> str:
    if typed == "/markov" and command.app_command:
        return f"/{command.app_command.qualified_name} {command.usage}".strip()
    return f"{typed} {name} {command.usage}".strip()


def details(command: Command) -> str:
    text = " ".join((command.help or "").split())
    return f"{text} Needs Manage Channels." if Trait.MANAGE in command.traits else text


def option_help(command: Command) -> list[tuple[str, str]]:
    """How each named option is typed, and what it means."""
    rows = []
    for name, option in command.named.items():
        listed = [str(choice.value) for choice in option.choices]
        choices = f" ({', '.join(listed)})" if 2 < len(listed) < 10 else ""
        rows.append((f"{name}={_VALUES.get(option.type, '')}", option.description + choices))
    return rows
