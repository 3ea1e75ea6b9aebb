"""The draws through the CPU core, for responses that the kernel does not serve."""

from collections.abc import Callable
from itertools import groupby, takewhile
from math import log
from typing import Any, TypeAlias

import numpy
import torch
from numpy.typing import NDArray

from .._cuda.driver import has_kernel
from .._cuda.shortlists import Shortlists, copy_rows
from .._cuda.trust import trusted_module
from .._sampler import Options, Sampler
from ._responses import Response

Chooser: TypeAlias = Callable[[int, Sampler, Options], int]


class HostSlots:
    """Each step waits for the GPU. `states` is vLLM's LogitsProcRequestState."""

    def __init__(self, states: Any) -> None:
        self._states = states
        self.marked_requests = self.failed_draws = 0

    def draw(self, logits: torch.Tensor, rows: Any, responses: dict[int, Response]) -> torch.Tensor:
        """Leaves the rows of other slots as they are."""
        slots, positions = rows.expanded_idx_mapping.tolist(), rows.pos.tolist()
        inputs = rows.input_ids.tolist()
        ours = [row for row, slot in enumerate(slots) if slot in responses]
        work: list[tuple[int, Response, list[int]]] = []
        for slot, group in groupby(ours, slots.__getitem__):
            first, *later = group
            response, seen = responses[slot], positions[first] + 1
            # vLLM throws away what is drawn before the end of a prefill.
            if seen < self._states.prefill_len.np[slot]:
                continue
            output = self._states.all_token_ids.gpu[slot, response.prompt_length : seen]
            committed = output.numpy(force=True).copy()
            committed[-1:] = inputs[first]
            response.follow(committed)
            # One below 0 is a placeholder, which is never accepted.
            drafts = list(takewhile(lambda draft: draft >= 0, (inputs[row] for row in later)))
            work.append((first, response, drafts))
        choose = _chooser(logits.to(torch.float32), work)
        drawn: dict[int, int] = {}
        for first, response, drafts in work:
            tokens = self._draw_rows(response, choose, first, drafts)
            drawn.update((row, token) for row, token in enumerate(tokens, first) if token >= 0)
        chosen = torch.tensor([*drawn, *drawn.values()], dtype=torch.int64, device=logits.device)
        chosen_rows, columns = chosen.view(2, len(drawn))
        logits.index_fill_(0, chosen_rows, -torch.inf)
        logits[chosen_rows, columns] = 0
        return logits

    def _draw_rows(
        self, response: Response, choose: Chooser, first: int, drafts: list[int]
    ) -> list[int]:
        sampler, has_begun = response.sampler, response.length > 0
        tokens = [self._sample(response, sampler, choose, first)]
        if not response.is_counted and has_begun and sampler.receipt().marked:
            response.is_counted = True
            self.marked_requests += 1
        for row, draft in enumerate(drafts, first + 1):
            if draft != tokens[-1]:
                # A draw that was rolled back and accepted again would count as forced.
                sampler = sampler.clone() if sampler is response.sampler else sampler
                sampler.rollback(tokens[-1] >= 0)
                sampler.accept(draft)
            tokens.append(self._sample(response, sampler, choose, row))
        return tokens

    def _sample(self, response: Response, sampler: Sampler, choose: Chooser, row: int) -> int:
        try:
            sampler.accept(token := choose(row, sampler, response.options))
        except ValueError:
            response.failed_draws += 1
            self.failed_draws += 1
            return -1
        return token


def _chooser(logits: torch.Tensor, work: list[tuple[int, Response, list[int]]]) -> Chooser:
    """It brings all the rows to the host at once: as shortlists, or with no kernel, whole."""
    if not (work and all(has_kernel(x.options.key, logits.device) for _, x, _ in work)):
        rows = [first + at for first, _, drafts in work for at in range(len(drafts) + 1)]
        wanted = logits if len(rows) == len(logits) else logits[rows]
        copied = dict(zip(rows, wanted.numpy(force=True), strict=True))
        return lambda row, sampler, options: _choose_whole(sampler, options, copied[row])
    module = trusted_module(logits.device, torch.float32)
    asked = [(first, response.sampler, drafts) for first, response, drafts in work]
    lists = Shortlists(module, logits, asked, min_p_first=True)

    def choose(row: int, sampler: Sampler, options: Options) -> int:
        if (token := lists.choose(row, sampler)) >= 0:
            return token
        return _choose_whole(sampler, options, copy_rows(logits, [row]).numpy()[0])

    return choose


def _choose_whole(sampler: Sampler, options: Options, row: NDArray[numpy.float32]) -> int:
    if options.min_p > 0 and options.top_p < 1 and numpy.isfinite(row.max()):
        # vLLM's top-p is a share of what min-p leaves, and the core's of the whole.
        sampler.show_uncut(row, options.temperature)
        sampler.bias(row)
        levels = (row.astype(numpy.float64) - row.max()) / options.temperature
        row[levels < log(options.min_p)] = -numpy.inf
    return sampler.choose(row)
