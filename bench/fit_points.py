"""Fits the constants of points.c to the answers that answers.py keeps for fitting.

It maximises the mean, over the cases, of the log of the evidence that a token gives. The exact test
does not care about the points' scale, so each case has a scale of its own.
"""

import numpy as np
import torch
from readings import Case, first_occurrences, readings_of

SHARPNESS = 1.3
RIVALS = 15
CASES = [
    Case("fit-0.7", "135M", "none", length=130),
    Case("fit-0.7", "360M", "none", length=130),
    Case("fit-0.7", "360M", "own", length=130),
    Case("fit-0.7", "135M", "none", edited=True, count=40),
    Case("fit-0.7", "360M", "own", edited=True, count=40),
    *(
        Case(group, *how)
        for group in ("fit-0.3", "fit-1.0")
        for how in (("135M", "none"), ("360M", "own"))
    ),
]
START = {
    "shift": 1.0,
    "lean": 2.5,
    "wait": 2.0,
    "rest": 1.0,
    "unmarked": -3.0,
    "first_trust": 0.3,
    "second_trust": 0.7,
}
AGES = [8, 24]

LN_ODDS = torch.linspace(-6, 6, 49)
LN_EDGES = -8.5 + 0.35 * torch.arange(31)
LN_MIDDLES = -8.5 + 0.35 * (torch.arange(32) - 0.5)
CHANCES = -torch.cat([torch.ones(1), torch.exp(-LN_EDGES.exp()), torch.zeros(1)]).diff()
CELLS = CHANCES[:, None] * CHANCES


def cell_counts(case: Case) -> torch.Tensor:
    """How often a token falls in each age, class, bin of its wait and bin of the rest."""
    counts, tokens = torch.zeros(3, 49, 32, 32), 0
    for reading in readings_of(case):
        scored = first_occurrences(reading, with_token=False)
        levels, waits = SHARPNESS * reading.logits[scored], np.log(reading.waits[scored])
        rivals = slice(1, RIVALS + 1)
        shares = levels - np.logaddexp.reduce(levels[:, rivals], 1)[:, None]
        classes = np.rint(4 * shares[:, 0].clip(-6, 6) + 24).astype(int)
        rest = (waits - shares)[:, rivals].min(1)
        ages = np.digitize(scored.nonzero()[0], AGES)
        bins = np.digitize([waits[:, 0], rest], LN_EDGES.numpy())
        np.add.at(counts.numpy(), (ages, classes, *bins), 1)
        tokens += len(scored)
    return counts / tokens


def log_ratios(constants: torch.Tensor) -> torch.Tensor:
    shift, lean, wait, rest, unmarked = constants[:5]
    ln_chance = torch.log(-torch.expm1(-LN_MIDDLES.exp()))[:, None]
    shape = torch.sigmoid(
        lean * LN_ODDS[:, None, None] - shift - wait * ln_chance + rest * LN_MIDDLES
    )
    ratios = shape / (shape * CELLS).sum((1, 2), keepdim=True)
    trust = torch.cat([constants[5:], torch.ones(1)])[:, None, None, None]
    return trust * torch.log(unmarked.sigmoid() + (1 - unmarked.sigmoid()) * ratios)


def main() -> None:
    counts = torch.stack([cell_counts(case) for case in CASES])
    constants = torch.tensor(list(START.values()), requires_grad=True)
    scales = torch.full((len(CASES), 1, 1, 1, 1), 0.3, requires_grad=True)
    optimiser = torch.optim.Adam([constants, scales], 0.03)
    for _ in range(500):
        scores = scales * log_ratios(constants)
        fair = scores - (scores.exp() * CELLS).sum((3, 4), keepdim=True).log()
        rates = (counts * fair).sum((1, 2, 3, 4))
        optimiser.zero_grad()
        (-(rates / rates.detach().abs().clamp(min=0.005)).sum()).backward()
        optimiser.step()
    fitted = dict(zip(START, constants.tolist(), strict=True))
    fitted["unmarked"] = constants[4].sigmoid().item()
    print(", ".join(f"{name} {value:.2f}" for name, value in fitted.items()))
    for case, rate, scale in zip(CASES, rates.tolist(), scales.flatten().tolist(), strict=True):
        print(f"{case}: {rate:.3f} nats a token, at a scale of {scale:.2f}")


if __name__ == "__main__":
    main()
