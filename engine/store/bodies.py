"""A message's stored bytes. Its speaker's name is part of them, and so is encrypted and erased with it."""

_MARK = b"\x04"  # no cleaned text holds a control character


def body_of(text: str, speaker: str) -> bytes:
    return _MARK.join((b"", speaker.encode(), text.encode())) if speaker else text.encode()


def split_bodies(bodies: list[bytes]) -> tuple[list[bytes], list[str]]:
    """The texts, and their speakers; no speakers if none has one."""
    if _MARK not in b"".join(bodies):
        return bodies, []
    parts = [body.rpartition(_MARK) for body in bodies]
    return [text for _, _, text in parts], [name[1:].decode() for name, _, _ in parts]
