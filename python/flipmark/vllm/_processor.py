"""The logits processor. It makes each draw itself, and leaves vLLM one finite logit in the row."""

import hmac
import logging
import time
import weakref
from collections import Counter
from threading import Thread
from typing import Any

import torch
from vllm.v1.worker.gpu.sample.logits_processor import LogitsProcessor

from .._core import UnmarkableError
from .._cuda.driver import has_kernel
from .._cuda.slots import DeviceSlots
from .._key import secret_of
from ._host_slots import HostSlots
from ._policy import OptedOut, operators_policy

SECONDS_BETWEEN_LOGS = 10.0

# Under vLLM's own logger, which is the only one that it gives a handler.
_logger = logging.getLogger("vllm.flipmark")


class Watermark(LogitsProcessor):  # type: ignore[misc]
    """Its settings come from the environment: see docs/vllm.md."""

    def __init__(self, vllm_config: Any, req_states: Any) -> None:
        self._policy, self._states = operators_policy(), req_states
        key = self._policy.key
        _refuse_unmarkable(vllm_config)
        _require_last(type(self), vllm_config.model_config.logits_processors)
        if key.fingerprint:
            key.check_tokenizer(vllm_config.model_config.tokenizer)
        on_device = has_kernel(key, req_states.device)
        self._slots = (
            DeviceSlots(req_states, vllm_config.num_speculative_tokens)
            if on_device
            else HostSlots(req_states)
        )
        self._replica, self._admitted = _name_of_replica(vllm_config), 0
        self._is_drawn = [False] * req_states.max_num_reqs
        self._arrivals: Counter[str] = Counter()
        self._logged = self.counts()
        where = "the CUDA kernel" if on_device else "the CPU core"
        _logger.info("flipmark: marking with key %s (%s), on %s", key.id, key.scheme, where)
        Thread(target=_log_while_alive, args=[weakref.ref(self)], daemon=True).start()

    @classmethod
    def validate_params(cls, sampling_params: Any) -> None:
        operators_policy().check(sampling_params)

    def add_request(self, req_idx: int, sampling_params: Any) -> bool:
        """It never raises, since that would stop the engine."""
        prompt, prefill = self._states.prompt_len.np[req_idx], self._states.prefill_len.np[req_idx]
        resumed, sampler, kind = bool(prefill > prompt), None, "drawn"
        try:
            sampler = self._policy.sampler_for(sampling_params, self._next_seed(), resumed=resumed)
        except OptedOut:
            kind = "opted_out"
        except UnmarkableError:
            kind = "greedy"
        except ValueError as error:
            kind = "invalid"
            if prompt:
                _logger.warning("flipmark: a request is served unmarked: %s", error)
        is_new = bool(prompt) and not resumed  # The rows of vLLM's memory profile have no prompt.
        self._arrivals[kind] += is_new
        self._slots.admit(req_idx, sampler, counted=not is_new)
        self._is_drawn[req_idx] = sampler is not None
        return sampler is not None

    def _next_seed(self) -> int:
        """Every tensor-parallel rank draws, and all must agree, so this cannot be the system's."""
        self._admitted += 1
        message = f"vllm fresh noise {self._replica} {self._admitted}".encode()
        return int.from_bytes(hmac.digest(secret_of(self._policy.key), message, "sha256")[:8])

    def apply_staged_writes(self) -> None:
        self._slots.flush()

    def apply(self, logits: torch.Tensor, ctx: Any) -> torch.Tensor:
        if not any(self._is_drawn[slot] for slot in ctx.idx_mapping_np.tolist()):
            return logits
        return self._slots.draw(logits, ctx)

    def counts(self) -> dict[str, int]:
        """Since the start. A request is unmarked until the key has chosen one of its tokens."""
        marked, arrivals = self._slots.marked_requests, self._arrivals.copy()
        return {
            "requests": arrivals.total(),
            "marked": marked,
            "unmarked": arrivals.total() - marked,
            "greedy": arrivals["greedy"],
            "opted_out": arrivals["opted_out"],
            "failed_draws": self._slots.failed_draws,
        }

    def _log_counts(self) -> None:
        counts = self.counts()
        if counts != self._logged:
            has_failed = counts["failed_draws"] > self._logged["failed_draws"]
            fields = " ".join(f"{name}={count}" for name, count in counts.items())
            level = logging.WARNING if has_failed else logging.INFO
            _logger.log(level, "flipmark: key=%s %s", self._policy.key.id, fields)
            self._logged = counts


def _log_while_alive(reference: "weakref.ref[Watermark]") -> None:
    """A thread, because an idle engine calls nothing, and its last requests must be logged too."""
    while processor := reference():
        processor._log_counts()
        del processor
        time.sleep(SECONDS_BETWEEN_LOGS)


def _name_of_replica(config: Any) -> str:
    """The same on all ranks that serve one request, and otherwise new at each start."""
    parallel = config.parallel_config
    # Under torchrun, each rank makes its own config, and so its own instance id.
    shares_config = parallel.distributed_executor_backend != "external_launcher"
    start = config.instance_id if shares_config else config.model_config.seed
    return f"{start} {parallel.data_parallel_index}"


def _refuse_unmarkable(config: Any) -> None:
    if config.watermark_config is not None:
        raise UnmarkableError("flipmark would leave vLLM's own watermark no choice: use only one")
    if config.model_config.is_diffusion:
        raise UnmarkableError("a diffusion model has a sampler of its own, which bypasses the mark")
    if config.parallel_config.enable_batch_sharded_sampling:
        raise UnmarkableError(
            "batch-sharded sampling moves a request from rank to rank, away from the state of its "
            "mark: leave out --enable-batch-sharded-sampling"
        )
    speculation = config.speculative_config
    if speculation is not None and speculation.rejection_sample_method not in ("standard", "block"):
        raise UnmarkableError(
            f"rejection_sample_method={speculation.rejection_sample_method!r} keeps drafts that "
            'the key did not choose: use "standard" or "block"'
        )


def _require_last(processor: type, listed: list[str | type] | None) -> None:
    """A later processor would find one token left, and could only mask it. Some models add one."""
    last = listed[-1] if listed else processor
    if last is not processor and not str(last).endswith(f":{processor.__name__}"):
        raise UnmarkableError(
            f"flipmark must draw last: list {last} before it, in --logits-processors"
        )
