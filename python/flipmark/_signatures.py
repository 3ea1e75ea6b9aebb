"""What signatures borrow: libsodium's Ed25519, as the command has it, and NFC."""

import unicodedata

from nacl.exceptions import BadSignatureError
from nacl.signing import SigningKey, VerifyKey


def public_key(seed: bytes) -> bytes:
    return bytes(SigningKey(seed).verify_key)


def sign(seed: bytes, message: bytes) -> bytes:
    return SigningKey(seed).sign(message).signature


def verify(key: bytes, message: bytes, signature: bytes) -> bytes:
    """One byte, which is 1 if the signature is valid."""
    try:
        VerifyKey(key).verify(message, signature)
    except BadSignatureError:
        return b"\0"
    return b"\1"


def compose(text: bytes) -> bytes:
    return unicodedata.normalize("NFC", text.decode()).encode()
