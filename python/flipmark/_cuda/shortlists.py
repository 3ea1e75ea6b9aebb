"""Draws whose state stays on the host. The device cuts each row down to about a kilobyte."""

from collections.abc import Iterable, Sequence

import torch

from .. import _core
from .._sampler import Sampler
from . import driver, layout


class Shortlists:
    """One launch, one copy and one wait.

    For each response it takes a row, the sampler at that row, and the drafts of the rows after it.
    """

    def __init__(
        self,
        module: driver.Module,
        logits: torch.Tensor,
        responses: Iterable[tuple[int, Sampler, Sequence[int]]],
        *,
        min_p_first: bool = False,
    ) -> None:
        self._plans: dict[int, bytes] = {}
        for row, sampler, drafts in responses:
            plans = _core.plan_shortlists(sampler, drafts, row, min_p_first)
            self._plans.update(enumerate(plans, row))
        shape = (len(self._plans), _core.shortlist_size())
        lists = torch.zeros(shape, dtype=torch.uint8, device=logits.device)
        sent = driver.upload(b"".join(self._plans.values()), logits.device)
        listing = layout.Listing(sent.data_ptr(), lists.data_ptr())
        module.draw("list_rows", logits, None, listing, wanted=len(lists))
        self._lists = dict(zip(self._plans, lists.numpy(force=True), strict=True))

    def choose(self, row: int, sampler: Sampler) -> int:
        """As `sampler.choose`, or -1 if that needs the whole row."""
        return _core.choose_listed(sampler, self._plans[row], self._lists[row].tobytes())


def choose_listed(
    module: driver.Module, samplers: Sequence[Sampler], logits: torch.Tensor
) -> list[int]:
    if len(set(map(id, samplers))) < len(samplers):
        raise ValueError("one sampler serves two rows: give each row its own")
    lists = Shortlists(module, logits, ((row, x, ()) for row, x in enumerate(samplers)))
    tokens = [lists.choose(row, sampler) for row, sampler in enumerate(samplers)]
    if rows := [row for row, token in enumerate(tokens) if token < 0]:
        for row, whole in zip(rows, copy_rows(logits, rows), strict=True):
            try:
                tokens[row] = samplers[row].choose(whole)
            except ValueError as error:
                raise ValueError(f"row {row}: {error}") from None
    return tokens


def copy_rows(logits: torch.Tensor, rows: list[int]) -> torch.Tensor:
    return logits.detach()[rows].cpu()
