"""Errors that a user can act on."""


class UserError(Exception):
    """A failure whose message names its cause and its remedy, in plain text.

    The message may quote the user's own text, so each front end escapes it before showing it.
    """


class UnknownWordError(UserError):
    def __init__(self, word: str, near: list[str]) -> None:
        hint = f"Did you mean {', '.join(near)}?" if near else "Try another word."
        super().__init__(f"I don't know the word “{word[:60]}”. {hint}")
        self.word = word
        self.near = near


class CancelledError(UserError):
    """A long job was told to stop."""


class StoreError(UserError):
    """The database cannot be used now. The failed operation changed nothing."""


class NoChainError(UserError):
    """The chain does not exist, or holds no text."""


class NoVectorsError(UserError):
    """Each front end adds how to train them."""


class BusyError(StoreError):
    """Another process has held the write lock for as long as a write waits."""


class NotSharedError(NoChainError):
    """The chain holds only chat, which may not speak here."""


class DamageError(StoreError):
    """An encrypted value fails its check."""


class OverloadError(UserError):
    def __init__(self) -> None:
        super().__init__("Too many requests are waiting for me. Try again in a moment.")
