"""What `Sampler` and the batch functions do with CUDA tensors."""

from collections.abc import Sequence
from typing import Any, Literal

import torch

from .._sampler import Sampler, choose_batch, options_of, sample_batch
from . import driver
from .response import DeviceResponse, draw_responses
from .trust import trusted_module


def _response_of(sampler: Sampler, logits: torch.Tensor) -> DeviceResponse | None:
    """Moves a new sampler to the logits' device, if the kernel can serve it."""
    response: DeviceResponse | None = sampler._twin
    device = logits.device
    if response is None and sampler._gpu_tokens and sampler.position == 0:
        options = options_of(sampler)
        needs_host = options.ensure or (options.key and options.key.words)
        if not needs_host and driver.has_kernel(options.key, device):
            module = trusted_module(device, logits.dtype)
            response = DeviceResponse(sampler, module, device, sampler._gpu_tokens)
            sampler._hand_over(response)
    elif response is not None and response.device != device:
        raise ValueError(f"this sampler draws on {response.device}, but logits are on {device}")
    return response


def draw_batch(samplers: Sequence[Sampler], logits: torch.Tensor, accepts: bool) -> torch.Tensor:
    if logits.ndim != 2 or len(logits) != len(samplers):
        raise ValueError(
            f"there are {len(samplers)} samplers for logits of the shape {tuple(logits.shape)}: "
            "give each row its own"
        )
    found = [_response_of(sampler, logits) for sampler in samplers]
    responses = [response for response in found if response is not None]
    if not responses:
        tokens = (sample_batch if accepts else choose_batch)(samplers, logits.cpu())
        return torch.tensor(tokens, dtype=torch.int64, device=logits.device)
    if len(responses) < len(samplers):
        rows = zip(samplers, logits.unsqueeze(1), strict=True)
        return torch.cat([draw_batch([sampler], row, accepts) for sampler, row in rows])
    module = trusted_module(logits.device, logits.dtype)
    return draw_responses(module, responses, logits, accepts=accepts)


def step(
    sampler: Sampler, method: Literal["choose", "sample", "bias"], logits: Any, ids: Any
) -> torch.Tensor | None:
    """The binding calls this for CUDA logits, and for any logits once the sampler has moved."""
    is_cuda = getattr(logits, "is_cuda", False)
    if is_cuda and method != "bias" and ids is None:
        if logits.ndim == 0 or logits.shape[:-1] not in ((), (1,)):
            raise ValueError(
                f"logits have the shape {tuple(logits.shape)}: pass one row, or use sample_batch"
            )
        rows = logits if logits.ndim == 2 else logits.unsqueeze(0)
        return draw_batch([sampler], rows, method == "sample").view(logits.shape[:-1])
    if sampler._twin is not None:
        raise ValueError(
            "this sampler's state is on a GPU, which takes whole rows of CUDA logits and adds any "
            "bias itself. For bias(), ids= or CPU logits, make the sampler with gpu_tokens=0"
        )
    sampler._gpu_tokens = 0  # The kernel does neither, and the next call must find this one.
    copied = logits.detach().cpu()
    token = getattr(sampler, method)(copied, ids)
    if method == "bias":
        logits.detach().copy_(copied)
        return None
    return torch.full(logits.shape[:-1], token, dtype=torch.int64, device=logits.device)
