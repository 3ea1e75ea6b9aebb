"""Keys with a chosen secret, so that every run sees the same scores."""

import struct

from blake3 import blake3

SCHEMES = ["pf", "gumbel", "green-red", "unigram", "cgz"]


def settings_in(text):
    return dict(line.split(" = ") for line in text.splitlines() if line and line[0] != "#")


def settings_of(path):
    return settings_in(path.read_text())


def key_text(settings, secret):
    """A key file with these settings, this secret, and the id that the format gives them."""
    scales = {"context": 1, "variants": 1, "gamma": 256, "seed-bits": 1, "bits": 1}
    numbers = [int(scale * float(settings.get(name, 0))) for name, scale in scales.items()]
    message = struct.pack(
        "<8I", 5, int(settings["format"]), SCHEMES.index(settings["scheme"]) + 1, *numbers
    )
    lines = settings | {"secret": secret.hex(), "id": blake3(message, key=secret).hexdigest(8)}
    return "".join(f"{name} = {value}\n" for name, value in lines.items())


def with_secret(key, secret):
    return type(key).parse(key_text(settings_in(key.export()), secret))


def pin_secret(path):
    """Derives the secret from the file's name."""
    path.write_text(key_text(settings_of(path), blake3(path.name.encode()).digest()))


def signing_key_text(secret, scheme="gumbel"):
    """The private file of a signing key, made as docs/signatures.md says."""
    from nacl.signing import SigningKey

    public = bytes(SigningKey(blake3(struct.pack("<I", 6), key=secret).digest()).verify_key)
    message = struct.pack("<8I", 5, 3, SCHEMES.index(scheme) + 1, 0, 0, 0, 0, 0)
    lines = {"format": 3, "scheme": scheme, "public-key": public.hex()}
    lines |= {"id": blake3(message, key=public).hexdigest(8), "secret": secret.hex()}
    return "".join(f"{name} = {value}\n" for name, value in lines.items())
