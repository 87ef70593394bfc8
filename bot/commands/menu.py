"""Every command, gathered under /markov."""

import difflib

from discord import app_commands

from bot.commands.command import Command
from engine.options import bare

_OTHER_NAMES = {"train": "train files", "train vector": "train vectors", "my data": "mydata"} | {
    f"opt{gap}{way}": f"opt{way}" for gap in " -" for way in ("out", "in")
}


class Menu:
    def __init__(self) -> None:
        self.root = app_commands.Group(name="markov", description="Talks like this channel, or like a book.")
        self.commands: dict[str, Command] = {}  # by what is typed after the prefix

    def add(self, command: Command) -> None:
        assert command.app_command
        parent = self.root
        if group := command.group:
            name = group.name.lower()
            found = parent.get_command(name)
            parent = (
                found
                if isinstance(found, app_commands.Group)
                else app_commands.Group(name=name, description=group.value, parent=parent)
            )
        parent.add_command(command.app_command)
        self.commands[command.typed_name] = command

    def find(self, text: str) -> tuple[str, Command, str]:
        """The name that the text starts with, if any; its command; and the rest."""
        for length in (2, 1):
            words = text.split(maxsplit=length)
            name, rest = bare(" ".join(words[:length])), "".join(words[length:])
            if command := self.commands.get(_OTHER_NAMES.get(name, name)):
                return name, command, rest
        return "", self.commands["say"], text

    def nearest(self, word: str) -> str | None:
        names = {name.split()[0] for name in self.commands}
        return next(iter(difflib.get_close_matches(word.lower(), names, 1, 0.75)), None)
