"""What `Sampler` and the batch functions do with CUDA tensors."""

from collections.abc import Sequence
from typing import Any, Literal

import torch

from .._core import standing_of
from .._sampler import Sampler, choose_batch, options_of
from . import driver
from .response import DeviceResponse, draw_responses
from .shortlists import choose_listed
from .trust import trusted_module

_SHOWN = 128


def _can_move(sampler: Sampler, device: torch.device) -> bool:
    """A memory must hear of each token as it comes, since nobody says when a response ends."""
    is_new = standing_of(sampler)[0] == sampler.position < sampler._gpu_tokens
    return is_new and options_of(sampler).memory is None and driver.kernel_serves(sampler, device)


def _response_of(sampler: Sampler, logits: torch.Tensor) -> DeviceResponse | None:
    """Moves a new sampler to the logits' device, if the kernel can serve it."""
    response: DeviceResponse | None = sampler._twin
    device = logits.device
    if response is None and _can_move(sampler, device):
        module = trusted_module(device, logits.dtype)
        response = DeviceResponse(sampler, module, device, sampler._gpu_tokens)
        sampler._hand_over(response)
    elif response is not None and response.device != device:
        raise ValueError(f"this sampler draws on {response.device}, but logits are on {device}")
    return response


def draw_on_host(samplers: Sequence[Sampler], logits: torch.Tensor, *, accepts: bool) -> list[int]:
    """For samplers that keep their state. Whole rows are copied only where there is no kernel."""
    if samplers and all(driver.has_kernel(options_of(x).key, logits.device) for x in samplers):
        tokens = choose_listed(trusted_module(logits.device, logits.dtype), samplers, logits)
    else:
        tokens = choose_batch(samplers, logits.cpu())
    if accepts:
        for sampler, token in zip(samplers, tokens, strict=True):
            sampler.accept(token)
    return tokens


def show_uncut(samplers: Sequence[Sampler], logits: torch.Tensor, temperature: float) -> None:
    """For `ensure`, which looks only at the likeliest few."""
    if not driver.has_kernel(None, logits.device):
        for sampler, row in zip(samplers, logits.cpu(), strict=True):
            sampler.show_uncut(row, temperature)
        return
    ids = logits.topk(min(_SHOWN, logits.shape[1]), sorted=False).indices.sort().values
    for sampler, row, names in zip(samplers, logits.gather(1, ids).cpu(), ids.cpu(), strict=True):
        sampler.show_uncut(row, temperature, names)


def draw_batch(samplers: Sequence[Sampler], logits: torch.Tensor, accepts: bool) -> torch.Tensor:
    if logits.ndim != 2 or len(logits) != len(samplers):
        raise ValueError(
            f"there are {len(samplers)} samplers for logits of the shape {tuple(logits.shape)}: "
            "give each row its own"
        )
    found = [_response_of(sampler, logits) for sampler in samplers]
    responses = [response for response in found if response is not None]
    if not responses:
        tokens = draw_on_host(samplers, logits, accepts=accepts)
        return torch.tensor(tokens, dtype=torch.int64, device=logits.device)
    if len(responses) < len(samplers):
        drawn = torch.empty(len(samplers), dtype=torch.int64, device=logits.device)
        for has_moved in (False, True):
            rows = [row for row, x in enumerate(found) if (x is not None) == has_moved]
            drawn[rows] = draw_batch([samplers[row] for row in rows], logits[rows], accepts)
        return drawn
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
