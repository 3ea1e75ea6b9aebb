"""No kernel is used until it has drawn the CPU core's tokens on this very device."""

from functools import cache
from types import SimpleNamespace
from typing import Any

import torch

from .._key import Key
from .._sampler import Sampler, sample_batch
from .._vocabulary import Vocabulary
from . import driver
from .layout import LOGIT_TYPES
from .response import DeviceResponse, draw_responses
from .shortlists import Shortlists
from .slots import DeviceSlots

# The check is the same in every run, so it cannot fail by chance. These keys mark nothing else.
_TEST_KEY = "variants = 1\nsecret = " + "0123456789abcdef" * 4 + "\n"
_TEST_SCHEMES = (
    "scheme = pf\ncontext = 1\nseed-bits = 0\nid = e452765c3a4f00ee\n",
    "scheme = gumbel\ncontext = 2\nseed-bits = 0\nid = 7dbf76e9b637c9d5\n",
    "scheme = green-red\ncontext = 1\ngamma = 0.25\ndelta = 2\nid = 5bc5b952f4528ef7\n",
)
_WORD_SCHEME = "scheme = pf\nunits = words\ncontext = 2\nid = e2c40d5aa21c65fe\n"
_TEST_CUTS: tuple[dict[str, Any], ...] = (
    {},
    {"temperature": 0.7, "top_p": 0.9},
    {"temperature": 1.5, "top_k": 40, "min_p": 0.02},
)
_STEPS, _VOCABULARY = 8, 9001  # Odd, so that only some rows are aligned.


@cache
def trusted_module(device: torch.device, dtype: torch.dtype) -> driver.Module:
    if dtype not in LOGIT_TYPES:
        raise TypeError(
            f"logits must be float32, float16 or bfloat16, not {dtype}: convert them to float32"
        )
    driver.refuse_capture(device)
    module = driver.Module(device, dtype)
    _check_responses(module, device, dtype)
    _check_shortlists(module, device, dtype)
    if dtype == torch.float32:  # Which is all that the adapters pass.
        _check_slots(module, device)
    return module


def _samplers() -> list[Sampler]:
    keys = [Key.parse(f"format = 1\n{_TEST_KEY}{scheme}") for scheme in _TEST_SCHEMES]
    return [Sampler(key, seed=1, **cut) for key in keys for cut in _TEST_CUTS]


def _steps(rows: int, dtype: torch.dtype) -> torch.Tensor:
    noise = torch.Generator("cpu").manual_seed(0)
    shape = (_STEPS, rows, _VOCABULARY)
    steps = 3 * torch.randn(shape, generator=noise, dtype=torch.float32, device="cpu")
    steps[..., 100:700] = -torch.inf
    steps[_STEPS // 2 :, :, 4000] = 15  # A favourite, so that contexts repeat.
    return steps.to(dtype)


def _compare(drawn: list[int], expected: list[int], device: torch.device) -> None:
    if drawn != expected:
        raise RuntimeError(
            f"flipmark's kernel drew {drawn} on {device} where its CPU core drew {expected}, "
            f"so it cannot be trusted to mark. {driver.WAY_OUT}"
        )


def _check_responses(module: driver.Module, device: torch.device, dtype: torch.dtype) -> None:
    samplers = _samplers()
    responses = [DeviceResponse(sampler, module, device, _STEPS) for sampler in samplers]
    for step, logits in enumerate(_steps(len(samplers), dtype)):
        drawn = draw_responses(module, responses, logits.to(device), accepts=step != 1).tolist()
        _compare(drawn, sample_batch(samplers, logits), device)
        if step == 1:
            for response, token in zip(responses, drawn, strict=True):
                response.accept(token)
    _compare(responses[0].tokens(), samplers[0].tokens, device)


def _check_slots(module: driver.Module, device: torch.device) -> None:
    """As vLLM would call it: a prompt of one token, and two steps whose drafts are all right."""
    samplers, depth = _samplers()[::4], _STEPS // 2
    count, steps = len(samplers), _steps(len(samplers), torch.float32)
    writers = [sampler.clone() for sampler in samplers]
    expected = torch.tensor([sample_batch(writers, logits) for logits in steps], device="cpu").T
    ids = torch.nn.functional.pad(expected, (1, 0)).to(device, torch.int32).contiguous()
    ones = SimpleNamespace(gpu=torch.ones(count, dtype=torch.int32, device=device))
    states = SimpleNamespace(
        device=device,
        max_num_reqs=count,
        all_token_ids=SimpleNamespace(gpu=ids),
        prompt_len=ones,
        prefill_len=ones,
    )
    slots = DeviceSlots(module, states, depth - 1)
    for slot, sampler in enumerate(samplers):
        slots.admit(slot, sampler, counted=True)
    slots.flush()
    numbers = torch.arange(count * depth, device=device)
    for start in (0, depth):
        rows = SimpleNamespace(
            expanded_idx_mapping=numbers // depth,
            expanded_local_pos=numbers % depth,
            input_ids=ids[:, start : start + depth].flatten(),
            pos=start + numbers % depth,
        )
        logits = steps[start : start + depth].transpose(0, 1).flatten(0, 1).to(device)
        left = slots.draw(logits, rows).isfinite().nonzero()[:, 1].tolist()
        _compare(left, expected[:, start : start + depth].flatten().tolist(), device)


def _check_shortlists(module: driver.Module, device: torch.device, dtype: torch.dtype) -> None:
    key = Key.parse(f"format = 2\n{_TEST_KEY}{_WORD_SCHEME}")
    words = Vocabulary([b" %c%c" % (97 + i % 26, 97 + i // 26 % 26) for i in range(_VOCABULARY)])
    samplers = [Sampler(key, seed=1, vocabulary=words, **cut) for cut in _TEST_CUTS]
    listed = [sampler.clone() for sampler in samplers]
    for logits in 2 * _steps(len(samplers), dtype):  # So that no row is flat.
        lists = Shortlists(module, logits.to(device), ((i, x, ()) for i, x in enumerate(listed)))
        drawn = [lists.choose(row, sampler) for row, sampler in enumerate(listed)]
        _compare(drawn, sample_batch(samplers, logits), device)
        for sampler, token in zip(listed, drawn, strict=True):
            sampler.accept(token)
