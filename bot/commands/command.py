"""How a command is declared, once, for both prefix and slash.

A callback's docstring is its help, and the first line its summary. After a prefix, its positional
parameter takes the loose words, and its keyword-only ones are typed as name=value.
"""

import inspect
from collections.abc import Callable
from enum import Enum, Flag, auto
from functools import cached_property
from typing import Any

from discord import AppCommandOptionType, app_commands
from discord.app_commands import Parameter

from bot import internals
from engine.options import MAX_K

SCOPE = "server, for the whole server"
Choices = list[app_commands.Choice[str]]


class Trait(Flag):
    NONE = 0
    MANAGE = auto()  # only for the channel's managers
    PRIVATE = auto()  # answered in private, as a slash command; no channel's cooldown holds it up


class Group(Enum):
    """A subgroup of /markov, with its description."""

    TRAIN = "Teach this channel's chain."
    CAST = "Characters, scenes and new words."
    SERVER = "Set me up for the whole server."
    DATA = "What I keep of yours."


class Command(internals.Command):
    @property
    def traits(self) -> Trait:
        return self.extras["traits"]

    @property
    def group(self) -> Group | None:
        return self.extras["group"]

    @property
    def typed_name(self) -> str:
        """What calls it after the prefix. Only `train` is typed as a group."""
        return f"train {self.name}" if self.group is Group.TRAIN else self.name

    @cached_property
    def named(self) -> dict[str, Parameter]:
        """The options that are typed as name=value."""
        declared = inspect.signature(self.callback).parameters
        keywords = {name for name, each in declared.items() if each.kind is inspect.Parameter.KEYWORD_ONLY}
        return {option.display_name: option for option in self._typed_options() if option.name in keywords}

    @cached_property
    def loose(self) -> Parameter | None:
        """The option that takes the other words."""
        return next((each for each in self._typed_options() if each.display_name not in self.named), None)

    def _typed_options(self) -> list[Parameter]:
        assert self.app_command
        return [
            each for each in self.app_command.parameters if each.type is not AppCommandOptionType.attachment
        ]


def command(
    usage: str = "", traits: Trait = Trait.NONE, group: Group | None = None, /, **options: str
) -> Callable[[Any], Command]:
    """Declare a command. `usage` shows what follows its name, and `options` describe its parameters."""
    extras = {"traits": traits, "group": group}
    return lambda callback: Command(app_commands.describe(**options)(callback), usage=usage, extras=extras)


def offer(values: list[str]) -> Choices:
    return [app_commands.Choice(name=value, value=value) for value in values if 0 < len(value) <= 100][:25]


# Functions, because discord.py adds a command's other choices to the first decorator's own dictionary.
def scope_choices[Callback](callback: Callback) -> Callback:
    return app_commands.choices(scope=offer(["channel", "server"]))(callback)


def k_choices[Callback](callback: Callback) -> Callback:
    return app_commands.choices(k=offer(["auto", *map(str, range(1, MAX_K + 1))]))(callback)
