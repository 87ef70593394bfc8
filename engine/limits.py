"""The sizes past which input is refused. Each is the setting MARKOV_MAX_<NAME>."""

from dataclasses import dataclass

from engine.errors import UserError

# Memory grows with messages and tokens too, so each counts as at least this many bytes of text.
_MESSAGE_BYTES, _TOKEN_BYTES = 40, 3


@dataclass(frozen=True)
class Limits:
    upload_mb: int = 100
    unpacked_mb: int = 4096
    archive_depth: int = 3
    token_length: int = 200
    chain_mb: int = 500
    server_mb: int = 2000

    def check_chain(self, size: int, messages: int, tokens: int = 0) -> None:
        if max(size, _MESSAGE_BYTES * messages, _TOKEN_BYTES * tokens) > self.chain_mb << 20:
            short = f", where a message counts as {_MESSAGE_BYTES} bytes and a word or mark as {_TOKEN_BYTES}"
            raise UserError(
                f"The chain would pass its limit of {self.chain_mb} MB of text"
                f"{short * (size <= self.chain_mb << 20)}. "
                "Forget something first, or have the operator raise MARKOV_MAX_CHAIN_MB."
            )

    def check_server(self, size: int) -> None:
        if size > self.server_mb << 20:
            raise UserError(
                f"This server's chains would pass their limit of {self.server_mb} MB of text. "
                "Forget something first, or have the operator raise MARKOV_MAX_SERVER_MB."
            )
