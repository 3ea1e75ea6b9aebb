"""The draws of one `generate` call in transformers, with no copy to the host until its end."""

from collections.abc import Sequence

import torch

from .._result import Receipt
from .._sampler import Sampler
from .response import DeviceResponse, draw_responses
from .trust import trusted_module

_FIRST_ROOM = 256


class DeviceRows:
    """Each draw takes the responses from `input_ids`, so dropped drafts leave no trace."""

    def __init__(self, samplers: Sequence[Sampler], device: torch.device) -> None:
        self._device = device
        self._module = trusted_module(device, torch.float32)
        self._responses = [
            DeviceResponse(sampler, self._module, device, sampler.position + _FIRST_ROOM)
            for sampler in samplers
        ]

    def draw(self, ids: torch.Tensor, scores: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The tokens, and scores that leave only those. A row that fails gets the token 0."""
        if not len(ids) == len(scores) == len(self._responses):
            raise ValueError("the batch changed size during generate: set FLIPMARK_CUDA=off")
        for response in self._responses:
            if response.inherited + ids.shape[1] >= response.capacity:
                response.resize(response.inherited + 2 * ids.shape[1])
        ids = ids.to(self._device, torch.int64)
        isolated = torch.empty(scores.shape, dtype=torch.float32, device=self._device)
        tokens = draw_responses(
            self._module,
            self._responses,
            scores.to(self._device, torch.float32),
            after=ids if ids.stride(1) == 1 else ids.contiguous(),
            isolated=isolated,
        )
        return tokens.to(scores.device), isolated.to(scores.device)

    def receipt(self, row: int, tokens: list[int]) -> Receipt:
        """It is also how the samplers' memory hears of the response."""
        return self._responses[row].host_after(tokens).receipt()
