"""A worker's responses. vLLM names none of them, so they are known by their slots and tokens."""

from collections import deque
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Self, TypeAlias

import numpy
import torch
from numpy.typing import NDArray

from .._cuda.response import replay
from .._cuda.slots import DeviceSlots
from .._sampler import Sampler, options_of

Tokens: TypeAlias = NDArray[numpy.int32]

# The middleware asks within a second. This bounds those that it never asks about.
_MOST_UNREPORTED = 4096


@dataclass(eq=False)
class Response:
    """If it is not drawn, its sampler has no key and only follows the text."""

    sampler: Sampler
    seed: int
    ticket: str
    prompt_length: int
    # What a request that returns from preemption has in common with its earlier self.
    likeness: object
    why_unmarked: str | None
    is_counted: bool
    is_on_device: bool = False
    failed_draws: int = 0
    # The end of the prompt, if it is the start of this response.
    earlier: Tokens = field(default_factory=lambda: numpy.zeros(0, numpy.int32))

    def __post_init__(self) -> None:
        self.options = options_of(self.sampler)

    def read_prompt(self, prompt: Tokens) -> None:
        self.likeness = self.likeness, hash(prompt.tobytes())
        self.sampler.read_prompt(prompt.clip(min=0))  # Some models put pictures below 0.
        self.earlier = numpy.array(self.sampler.tokens, numpy.int32)

    @property
    def length(self) -> int:
        return self.sampler.position - len(self.earlier)

    def shared_with(self, output: Tokens) -> int:
        whole = numpy.concatenate([self.earlier, output]) if len(self.earlier) else output
        return self.sampler.common_prefix(whole) - len(self.earlier)

    def follow(self, output: Tokens) -> None:
        shared = self.shared_with(output)
        self.sampler.rollback(self.length - shared)
        for token in output[shared:].tolist():
            self.sampler.accept(token)

    def copy(self) -> Self:
        """A clone also leaves its sampler's working memory behind."""
        return replace(self, sampler=self.sampler.clone())


class Responses:
    """`states` is vLLM's LogitsProcRequestState."""

    def __init__(self, states: Any) -> None:
        self._states = states
        self.in_slots: dict[int, Response] = {}
        self._displaced: deque[Response] = deque(maxlen=states.max_num_reqs)
        self._unreported: dict[str, list[Response]] = {}

    def vacate(self, slot: int) -> None:
        """Its response has ended, or has been preempted and will return."""
        response = self.in_slots.pop(slot, None)
        if response is not None and not response.is_on_device:
            response.sampler = response.sampler.clone()  # Without its working memory.
            self._displaced.append(response)

    def begin(self, slot: int, response: Response) -> Response:
        """Waits for the slot's tokens. A preempted response goes on from where it was."""
        tokens = self._states.all_token_ids.gpu[slot, : self._states.prefill_len.np[slot]]
        prompt, output = numpy.split(tokens.numpy(force=True), [response.prompt_length])
        response.read_prompt(prompt)
        if len(output) and (before := self._before_preemption(response, output)):
            resumed = before.copy()
            resumed.sampler.reseed(response.seed)  # It might be another request's twin.
            response = resumed
        response.follow(output)
        self.in_slots[slot] = response
        if response.ticket:
            self._unreported.setdefault(response.ticket, []).append(response)
            if len(self._unreported) > _MOST_UNREPORTED:
                del self._unreported[next(iter(self._unreported))]
        return response

    def _before_preemption(self, response: Response, output: Tokens) -> Response | None:
        for other in (*self.in_slots.values(), *reversed(self._displaced)):
            is_alike = other.likeness == response.likeness and not other.is_on_device
            if is_alike and other.shared_with(output) == len(output):
                return other
        return None

    def follow_the_device(self, device: DeviceSlots) -> None:
        """Tells the core what the kernel has drawn, so that a later prompt can carry it on."""
        drawn = [(slot, x) for slot, x in self.in_slots.items() if x.is_on_device]
        if not drawn:
            return
        ends, table = self._states.total_len.gpu.tolist(), self._states.all_token_ids.gpu
        pieces = [table[slot, x.prompt_length + x.length : ends[slot]] for slot, x in drawn]
        tokens = iter(torch.cat(pieces).clamp(min=0).tolist())
        spans = {
            slot: range(x.sampler.position, x.sampler.position + len(piece))
            for (slot, x), piece in zip(drawn, pieces, strict=True)
        }
        for (_, response), steps in zip(drawn, device.read(spans), strict=True):
            replay(response.sampler, steps, islice(tokens, len(steps)))

    def report(self, ticket: str, outputs: list[list[int]]) -> list[dict[str, Any]] | None:
        """The log's fields for each choice of a request that has ended, if it was served here."""
        if not (candidates := self._unreported.pop(ticket, None)):
            return None
        return [_fields_of(candidates, numpy.array(ids, numpy.int32)) for ids in outputs]


def _fields_of(candidates: list[Response], output: Tokens) -> dict[str, Any]:
    response = max(reversed(candidates), key=lambda x: x.shared_with(output)).copy()
    response.follow(output)
    receipt = response.sampler.receipt()
    logged = ("tokens", "marked", "scored", "log10_p", "moved", "nats_given_up")
    fields = {name: getattr(receipt, name) for name in logged}
    has_text = response.options.vocabulary is not None
    return fields | {
        "detectable": bool(receipt),
        "carried": min(len(response.earlier), receipt.tokens),
        "failed_draws": response.failed_draws,
        "reason": response.why_unmarked,
        "text": response.sampler.text() if has_text else b"",
    }
