"""The format, one token at a time, on the official BLAKE3 package and mpmath."""

import math

import blake3
import mpmath


def read_stream(secret, message, start, size):
    packed = b"".join(number.to_bytes(4, "little") for number in message)
    return blake3.blake3(packed, key=secret).digest(length=size, seek=start)


class Noise:
    """The noise of one position."""

    def __init__(self, secret, variant, context):
        self.secret, self.tail = secret, [variant, *context]

    def _exponential(self, index):
        bits = int.from_bytes(read_stream(self.secret, [1, *self.tail], 8 * index, 8), "little")
        return -math.log1p(-(2 * (bits // 4096) + 1) / 2**53), bits % 256

    def leader(self, group):
        return 256 * group + self._exponential(group)[1]

    def wait(self, token):
        least, place = self._exponential(token // 256)
        extra = 0 if token % 256 == place else self._exponential(2**24 + token)[0]
        return least / 256 + extra

    def score(self, token):
        return -math.log(-math.expm1(-self.wait(token)))

    def winner(self, scheme, logits_by_token, temperature):
        def standing(token):
            luck = self.score(token) if scheme == "pf" else -math.log(self.wait(token))
            return logits_by_token[token] / temperature + luck, -token

        return max(logits_by_token, key=standing)

    def is_green(self, token, gamma):
        return read_stream(self.secret, [2, *self.tail], token, 1)[0] / 256 < gamma


def distinct_positions(secret, variant, width, ids):
    windows = {tuple(ids[start : start + width + 1]) for start in range(len(ids) - width)}
    return [(Noise(secret, variant, window[:-1]), window[-1]) for window in windows]


@mpmath.workdps(40)
def log_gamma_tail(count, total):
    """The chance that a Poisson process has had fewer than `count` events by the time `total`."""
    total = mpmath.mpf(total)
    term, tail = mpmath.exp(-total), 0
    for events in range(count):
        tail += term
        term *= total / (events + 1)
    return float(mpmath.log(tail))


@mpmath.workdps(40)
def log_binomial_tail(count, hits, chance):
    if hits == 0:
        return 0.0
    chance = mpmath.mpf(chance)
    term, tail = chance**count, 0
    for successes in range(count, hits - 1, -1):
        tail += term
        term *= successes * (1 - chance) / ((count - successes + 1) * chance)
    return float(mpmath.log(tail))
