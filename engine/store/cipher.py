"""Encryption at rest: AES-256-GCM, under a key that scrypt derives from the operator's."""

import os

lazy from cryptography.exceptions import InvalidTag
lazy from cryptography.hazmat.primitives.ciphers.aead import AESGCM
lazy from cryptography.hazmat.primitives.kdf.scrypt import Scrypt

from engine.errors import DamageError, StoreError

_CHECK = b"ravenry"


class Cipher:
    """Leaves bytes as they are. `place` names where a value is stored, so that it cannot be moved."""

    salt: bytes | None = None
    check: bytes | None = None

    def seal(self, plain: bytes, place: str) -> bytes:
        return plain

    def open(self, sealed: bytes, place: str) -> bytes:
        return sealed


class KeyedCipher(Cipher):
    def __init__(self, key: str, salt: bytes | None = None, check: bytes | None = None) -> None:
        self.salt = salt or os.urandom(16)
        self._aes = AESGCM(Scrypt(self.salt, length=32, n=2**14, r=8, p=1).derive(key.encode()))
        self.check = check or self.seal(_CHECK, "check")

    def seal(self, plain: bytes, place: str) -> bytes:
        nonce = os.urandom(12)
        return nonce + self._aes.encrypt(nonce, plain, place.encode())

    def open(self, sealed: bytes, place: str) -> bytes:
        try:
            return self._aes.decrypt(sealed[:12], sealed[12:], place.encode())
        except InvalidTag, ValueError:
            raise DamageError("Stored data is damaged or was tampered with. Restore a backup.") from None


def cipher_for(key: str | None, salt: bytes | None, check: bytes | None, what: str) -> Cipher:
    """The cipher of a database that holds this salt and check."""
    if check is None:
        return Cipher()
    if key is None:
        raise StoreError(f"{what} is encrypted. Set MARKOV_ENCRYPTION_KEY to its key.")
    cipher = KeyedCipher(key, salt, check)
    try:
        cipher.open(check, "check")
    except StoreError:
        raise StoreError(f"{what} was encrypted with another key. Correct MARKOV_ENCRYPTION_KEY.") from None
    return cipher
