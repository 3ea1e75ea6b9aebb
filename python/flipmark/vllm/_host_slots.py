"""The draws through the CPU core, for responses that the kernel does not serve."""

from itertools import groupby
from math import log
from typing import Any

import numpy
import torch
from numpy.typing import NDArray

from .._sampler import Sampler
from ._responses import Response


class HostSlots:
    """Each step waits for the logits. `states` is vLLM's LogitsProcRequestState."""

    def __init__(self, states: Any) -> None:
        self._states = states
        self.marked_requests = self.failed_draws = 0

    def draw(self, logits: torch.Tensor, rows: Any, responses: dict[int, Response]) -> torch.Tensor:
        """Leaves the rows of other slots as they are."""
        slots, positions = rows.expanded_idx_mapping.tolist(), rows.pos.tolist()
        inputs = rows.input_ids.tolist()
        ours = [row for row, slot in enumerate(slots) if slot in responses]
        wanted = logits if len(ours) == len(slots) else logits[ours]
        copied = dict(zip(ours, wanted.to(torch.float32).numpy(force=True), strict=True))
        drawn: dict[int, int] = {}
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
            drafts = [(inputs[row], copied[row]) for row in later]
            tokens = self._draw_rows(response, copied[first], drafts)
            drawn.update((row, token) for row, token in enumerate(tokens, first) if token >= 0)
        chosen = torch.tensor([*drawn, *drawn.values()], dtype=torch.int64, device=logits.device)
        chosen_rows, columns = chosen.view(2, len(drawn))
        logits.index_fill_(0, chosen_rows, -torch.inf)
        logits[chosen_rows, columns] = 0
        return logits

    def _draw_rows(
        self,
        response: Response,
        logits: NDArray[numpy.float32],
        drafts: list[tuple[int, NDArray[numpy.float32]]],
    ) -> list[int]:
        sampler, has_begun = response.sampler, response.length > 0
        tokens = [self._sample(response, sampler, logits)]
        if not response.is_counted and has_begun and sampler.receipt().marked:
            response.is_counted = True
            self.marked_requests += 1
        for draft, row in drafts:
            if draft < 0:  # A placeholder, which is never accepted.
                break
            if draft != tokens[-1]:
                # A draw that was rolled back and accepted again would count as forced.
                sampler = sampler.clone() if sampler is response.sampler else sampler
                sampler.rollback(tokens[-1] >= 0)
                sampler.accept(draft)
            tokens.append(self._sample(response, sampler, row))
        return tokens

    def _sample(self, response: Response, sampler: Sampler, row: NDArray[numpy.float32]) -> int:
        options = response.options
        try:
            if options.min_p > 0 and options.top_p < 1 and numpy.isfinite(row.max()):
                # vLLM's top-p is a share of what min-p leaves, and the core's of the whole.
                sampler.show_uncut(row, options.temperature)
                sampler.bias(row)
                levels = (row.astype(numpy.float64) - row.max()) / options.temperature
                row[levels < log(options.min_p)] = -numpy.inf
            return sampler.sample(row)
        except ValueError:
            response.failed_draws += 1
            self.failed_draws += 1
            return -1
