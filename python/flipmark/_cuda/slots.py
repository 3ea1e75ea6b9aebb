"""The draws of an engine that keeps each request's tokens in a slot of its own table."""

from ctypes import sizeof
from typing import Any

import torch

from .._core import standing_of
from .._sampler import Sampler
from . import driver, layout

# The steps that a slot keeps, for the host to read in one go.
_RING = 1024
# Entries in a slot's table of contexts, which holds a response's first 24,576 positions.
_TABLE_SIZE = 2**15


class DeviceSlots:
    """One launch a step, and nothing waits for it. `states` is vLLM's LogitsProcRequestState."""

    def __init__(self, module: driver.Module, states: Any, draft_tokens: int) -> None:
        self._states, self._longest_step = states, draft_tokens + 1
        self._ring, self._unread = max(_RING, 2 * self._longest_step), 0
        self._device = device = states.device
        self._module = module
        self._staged: dict[int, layout.Request] = {}
        with torch.inference_mode(False):
            shape = (states.max_num_reqs, sizeof(layout.Request))
            self._requests = driver.Kept(torch.zeros(shape, dtype=torch.uint8, device=device))
            steps = (states.max_num_reqs, self._ring, layout.STEP_WORDS)
            self._steps = driver.Kept(torch.zeros(steps, dtype=torch.int32, device=device))
            self._tally = driver.Kept(torch.zeros(2, dtype=torch.int64, device=device))
            contexts = (states.max_num_reqs, _TABLE_SIZE)
            self._contexts = driver.Kept(torch.empty(contexts, dtype=torch.int32, device=device))
            arrivals = torch.zeros(driver.MOST_SHARING_BLOCKS, dtype=torch.int32, device=device)
            self._arrivals = driver.Kept(arrivals)
            pinned = device.type == "cuda"
            self._host_tally = torch.zeros(2, dtype=torch.int64, device="cpu", pin_memory=pinned)
        self._counts = self._host_tally.numpy()

    @property
    def marked_requests(self) -> int:
        return int(self._counts[0])

    @property
    def failed_draws(self) -> int:
        return int(self._counts[1])

    def admit(self, slot: int, sampler: Sampler | None, *, counted: bool) -> None:
        """The first draw follows the sampler's tokens. With no sampler, the slot is left alone."""
        request = self._staged[slot] = layout.Request()
        if sampler is not None:
            request.settings = layout.settings_of(sampler, min_p_first=True)
            request.active, request.counted, request.begun = True, counted, sampler.position
            request.inherited, request.before = standing_of(sampler)

    @property
    def must_be_read(self) -> bool:
        """The next draw might write over steps that `read` has not given."""
        return self._unread + self._longest_step > self._ring

    def read(self, spans: dict[int, range]) -> list[torch.Tensor]:
        """Waits for the steps at these positions. Every slot in use must be among them."""
        self._unread = 0
        places = [
            slot * self._ring + at % self._ring for slot, span in spans.items() for at in span
        ]
        wanted = torch.tensor(places, dtype=torch.int64, device=self._device)
        steps = self._steps.here().view(-1, layout.STEP_WORDS)[wanted].cpu()
        return list(torch.split(steps, [len(span) for span in spans.values()]))

    def flush(self) -> None:
        if staged := self._staged:
            self._staged = {}
            data = driver.upload(b"".join(map(bytes, staged.values())), self._device)
            for slot, request in zip(staged, data.view(len(staged), -1), strict=True):
                self._requests.here()[slot].copy_(request)

    def draw(self, logits: torch.Tensor, rows: Any) -> torch.Tensor:
        logits = logits.to(torch.float32).contiguous()
        states = self._states
        all_ids = states.all_token_ids.gpu
        if all_ids.dtype != torch.int32 or all_ids.stride(1) != 1:
            raise TypeError(f"this vLLM lays its tokens out in an unknown way. {driver.WAY_OUT}")
        # They are held until the launch. Most already have these types, and are not copied.
        arrays = {
            "requests": self._requests.here(),
            "steps": self._steps.here(),
            "tally": self._tally.here(),
            "arrivals": self._arrivals.here(),
            "contexts": self._contexts.here(),
            "all_ids": all_ids,
            "prompt_lengths": states.prompt_len.gpu.int().contiguous(),
            "prefill_lengths": states.prefill_len.gpu.int().contiguous(),
            "slots": rows.expanded_idx_mapping.int().contiguous(),
            "offsets": rows.expanded_local_pos.int().contiguous(),
            "inputs": rows.input_ids.int().contiguous(),
            "positions": rows.pos.long().contiguous(),
        }
        pointers = {name: array.data_ptr() for name, array in arrays.items()}
        engine = layout.Engine(
            **pointers, all_ids_stride=all_ids.stride(0), ring=self._ring, table_size=_TABLE_SIZE
        )
        self._module.draw("draw_requests", logits, logits, engine)
        self._unread += self._longest_step
        self._host_tally.copy_(arrays["tally"], non_blocking=True)
        return logits
