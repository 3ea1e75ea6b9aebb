"""A sampler's state on a device. Drawing and accepting never wait for it; reading it does."""

from array import array
from collections.abc import Iterable, Sequence
from copy import copy
from ctypes import sizeof
from operator import index
from typing import Any, Self

import torch

from .._arrays import Ids
from .._core import replay_draw, standing_of
from .._sampler import Sampler
from . import driver, layout

_HEADER_WORDS = sizeof(layout.Response) // 4
_LENGTH = layout.Response.length.offset // 4
_CAPACITY, _CHOSEN, _FAILURE = range(_LENGTH + 1, _LENGTH + 4)
# In the order of the kernels' Failure.
_FAILURES = (
    None,
    "the logits held NaN or +inf, or nothing but -inf; if the model overflowed, try a wider type",
    "the response outgrew its room on the GPU; make the sampler with a larger gpu_tokens",
    f"a token to accept was not from 0 to {2**24 - 1}",
)


def replay(sampler: Sampler, steps: torch.Tensor, tokens: Iterable[int] | None = None) -> None:
    """Has the core accept the steps' tokens, or these."""
    rows = list(layout.STEP.iter_unpack(steps.numpy(force=True).tobytes()))
    accepted = (row[0] for row in rows) if tokens is None else tokens
    for token, (_, drawn, marked, _, surprisal) in zip(accepted, rows, strict=True):
        if token == drawn:
            replay_draw(sampler, token, surprisal, marked)
        else:
            sampler.accept(token)


class DeviceResponse:
    """Takes over from a sampler that has drawn nothing, and has the same methods.

    Whatever is read comes from a copy of that sampler, which is first told of the new steps.
    """

    def __init__(
        self, sampler: Sampler, module: driver.Module, device: torch.device, capacity: int
    ) -> None:
        self.device, self._module = device, module
        self._host = sampler.clone()
        self._allocate(capacity)
        self._start()

    def _start(self) -> None:
        self.inherited, bits = standing_of(self._host)
        settings = layout.settings_of(self._host)
        header = layout.Response(settings, self.inherited, self.inherited, self.capacity)
        steps = (layout.STEP.pack(token, -1, False, bits, 0) for token in self._host.tokens)
        self._write(bytes(header) + b"".join(steps))

    def _allocate(self, capacity: int) -> None:
        driver.refuse_capture(self.device)
        size = _HEADER_WORDS + capacity * layout.STEP_WORDS
        # An inference tensor could not be changed outside that mode.
        with torch.inference_mode(False):
            self._state = driver.Kept(torch.zeros(size, dtype=torch.int32, device=self.device))
        self.capacity = capacity
        self._latest_table: tuple[bytes, driver.Kept] | None = None
        self._captured_tables: list[driver.Kept] = []

    @property
    def _words(self) -> torch.Tensor:
        return self._state.here()

    def _write(self, data: bytes) -> None:
        self._words[: len(data) // 4] = driver.upload(data, self.device).view(torch.int32)

    def resize(self, capacity: int) -> None:
        """Moves the state, so no graph may hold it."""
        old = self._words
        self._allocate(capacity)
        self._words[: len(old)] = old
        self._words[_CAPACITY].fill_(capacity)

    def table_of(self, responses: Sequence["DeviceResponse"]) -> torch.Tensor:
        """Their addresses, on the device. The first of a batch keeps this for the next step."""
        stream = driver.current_stream(self.device)
        addresses = array("Q", [response._state.on(stream).data_ptr() for response in responses])
        if self._latest_table is None or self._latest_table[0] != addresses.tobytes():
            if len(set(addresses)) < len(addresses):
                raise ValueError("one sampler serves two rows: give each row its own")
            data = addresses.tobytes()
            self._latest_table = data, driver.Kept(driver.upload(data, self.device))
        if driver.is_capturing(self.device):
            self._captured_tables.append(self._latest_table[1])
        return self._latest_table[1].on(stream)

    def accept(self, token: Any) -> None:
        acceptance = layout.Acceptance(response=self._words.data_ptr())
        if getattr(token, "is_cuda", False):
            if token.numel() != 1 or token.is_floating_point():
                raise TypeError(f"expected one integer, not {token.numel()} of {token.dtype}")
            token = token.to(self.device, torch.int64)
            acceptance.token = token.data_ptr()
        else:
            Sampler(None, seed=0).accept(token)  # The core refuses a bad one.
            acceptance.value = index(token)
        self._module.launch("accept_token", 1, 1, acceptance)

    def reset(self) -> None:
        self._host.reset()
        self._start()

    def read_prompt(self, ids: Ids) -> int:
        if self._caught_up().read_prompt(ids) > self.capacity:
            self._host.reset()
            raise ValueError(_FAILURES[2])
        self._start()
        return self.inherited

    def reseed(self, seed: int | None) -> None:
        self._host.reseed(seed)
        self._write(bytes(layout.settings_of(self._host)))

    def clone(self) -> Self:
        clone = copy(self)
        clone._host = self._host.clone()
        clone.resize(self.capacity)
        return clone

    def position(self) -> int:
        """Raises, once, for a failure since the state was last read."""
        length, _, _, failure = self._words[_LENGTH : _FAILURE + 1].tolist()
        if failure:
            self._words[_FAILURE].fill_(0)
            raise ValueError(f"a step on the GPU failed: {_FAILURES[failure]}")
        return int(length)

    def _steps(self, start: int, end: int) -> torch.Tensor:
        return self._words[_HEADER_WORDS:].view(-1, layout.STEP_WORDS)[start:end]

    def _caught_up(self) -> Sampler:
        replay(self._host, self._steps(self._host.position, self.position()))
        return self._host

    def host_after(self, tokens: list[int]) -> Sampler:
        """For a response that was drawn `after` ids, of which these are the last word."""
        self.position()  # Raises if a draw failed.
        sampler = self._host.clone()
        replay(sampler, self._steps(self.inherited, self.inherited + len(tokens)), tokens)
        return sampler

    def rollback(self, count: int) -> None:
        self._caught_up().rollback(count)
        self._words[_LENGTH].fill_(self._host.position)
        self._words[_CHOSEN].fill_(0)

    def tokens(self) -> list[int]:
        return self._caught_up().tokens

    def text(self) -> bytes:
        return self._caught_up().text()

    def common_prefix(self, ids: Ids) -> int:
        return self._caught_up().common_prefix(ids)

    def start_visible(self) -> None:
        self._caught_up().start_visible()

    def receipt_fields(self) -> tuple[Any, ...]:
        return self._caught_up()._receipt_fields()


def draw_responses(
    module: driver.Module,
    responses: Sequence[DeviceResponse],
    logits: torch.Tensor,
    *,
    accepts: bool = False,
    after: torch.Tensor | None = None,
    isolated: torch.Tensor | None = None,
) -> torch.Tensor:
    """One launch. `after` has int64 rows, packed, that first replace what was drawn."""
    tokens = torch.empty(len(responses), dtype=torch.int64, device=logits.device)
    table = responses[0].table_of(responses)
    state = layout.Responses(table=table.data_ptr(), tokens=tokens.data_ptr(), accepts=accepts)
    if after is not None:
        state.ids, state.ids_stride = after.data_ptr(), after.stride(0)
        state.length, state.follows = after.shape[1], True
    module.draw("draw_responses", logits, isolated, state)
    return tokens
