"""Fits the constants of points.c to the answers that answers.py keeps for fitting.

It maximises a weighted mean, over the cases, of the log of the evidence under a token key. The
exact test does not care about the points' scale, so each case has a scale of its own. The writer
with its prompt is left to rerun.c.
"""

import struct

import answers
import blake3
import numpy as np
import torch
from readings import Array, Case, readings_of

SHARPNESS = 1.3
RIVALS = 15
CONTEXT = 4
SUSPECT_GAP = -8
WEIGHTS = {
    Case("tokens", prompt="none", count=32): 4,
    Case("tokens", edited=True, count=32): 1,
    Case("tokens-360M"): 1,
    Case("tokens-360M", prompt="none"): 1,
    Case("tokens-360M", prompt="none", edited=True): 1,
}
START = {"shift": 1.0, "lean": 2.5, "wait": 2.0, "rest": 1.0}
UNMARKED_SHARE = 0.01
TRUSTS = 5

LN_ODDS = torch.linspace(-6, 6, 49)
LN_EDGES = -8.5 + 0.35 * torch.arange(31)
LN_MIDDLES = -8.5 + 0.35 * (torch.arange(32) - 0.5)
CHANCES = -torch.cat([torch.ones(1), torch.exp(-LN_EDGES.exp()), torch.zeros(1)]).diff()
CELLS = CHANCES[:, None] * CHANCES


def waits_of(secret: bytes, context: Array, tokens: Array) -> Array:
    stream = blake3.blake3(struct.pack("<6I", 1, 0, *context), key=secret)
    places = [*(tokens >> 8).tolist(), *(tokens + 2**24).tolist()]
    words = np.frombuffer(b"".join(stream.digest(8, seek=8 * i) for i in places), "<u8")
    group, own = (-np.log1p(-((words >> 12) + 0.5) / 2**52)).reshape(2, -1)
    return group / 256 + np.where(words[: len(tokens)] % 256 == tokens % 256, 0, own)


def cell_counts(case: Case) -> torch.Tensor:
    """How often an answer has each trust, class, bin of the wait and bin of the rest."""
    key, _ = answers.load("fit", case.group)
    secret = bytes.fromhex(key.export().split("secret = ")[1])
    counts, readings = torch.zeros(TRUSTS, 49, 32, 32), readings_of("fit", case)
    for reading in readings:
        tokens, logits, seen = reading.tokens[:, : 1 + RIVALS], reading.logits, set()
        unedited = 1 / (1 + np.exp(SUSPECT_GAP - logits[:, 0] + logits[:, 1]))
        for at in range(CONTEXT, len(tokens)):
            context = tokens[at - CONTEXT : at, 0]
            if context.tobytes() in seen:
                continue
            seen.add(context.tobytes())
            levels = SHARPNESS * logits[at, : 1 + RIVALS]
            shares = levels - np.logaddexp.reduce(levels[1:])
            waits = np.log(waits_of(secret, context, tokens[at]))
            bins = np.digitize([waits[0], (waits - shares)[1:].min()], LN_EDGES.numpy())
            age = 0.5 if at < 8 else 0.75 if at < 24 else 1
            trust = round((TRUSTS - 1) * age * unedited[at - CONTEXT : at + 1].prod())
            counts[trust, round(4 * shares[0].clip(-6, 6) + 24), *bins] += 1
    return counts / len(readings)


def log_ratios(constants: torch.Tensor) -> torch.Tensor:
    shift, lean, wait, rest = constants
    ln_chance = torch.log(-torch.expm1(-LN_MIDDLES.exp()))[:, None]
    shape = torch.sigmoid(
        lean * LN_ODDS[:, None, None] - shift - wait * ln_chance + rest * LN_MIDDLES
    )
    ratios = shape / (shape * CELLS).sum((1, 2), keepdim=True)
    return torch.log(UNMARKED_SHARE + (1 - UNMARKED_SHARE) * ratios)


def main() -> None:
    counts = torch.stack([cell_counts(case) for case in WEIGHTS])
    weights = torch.tensor(list(WEIGHTS.values()))
    constants = torch.tensor(list(START.values()), requires_grad=True)
    trusts = torch.linspace(0, 1, TRUSTS)[:-1].clone().requires_grad_()
    scales = torch.full((len(WEIGHTS), 1, 1, 1, 1), 0.4, requires_grad=True)
    optimiser = torch.optim.Adam([constants, trusts, scales], 0.03)
    for _ in range(300):
        trust = torch.cat([trusts, torch.ones(1)])[:, None, None, None]
        scores = scales * trust * log_ratios(constants)
        fair = scores - (scores.exp() * CELLS).sum((3, 4), keepdim=True).log()
        nats = (counts * fair).sum((1, 2, 3, 4))
        optimiser.zero_grad()
        (-(weights * nats / nats.detach().clamp(min=1)).sum()).backward()
        optimiser.step()
    fitted = zip(START, constants.tolist(), strict=True)
    print(", ".join(f"{name} {value:.2f}" for name, value in fitted))
    print("scales", ", ".join(f"{value:.2f}" for value in trusts.tolist()))
    for case, found, scale in zip(WEIGHTS, nats.tolist(), scales.flatten().tolist(), strict=True):
        print(f"{case}: {found:.1f} nats an answer, at a scale of {scale:.2f}")


if __name__ == "__main__":
    main()
