"""The logits processor. It makes each draw itself, and leaves vLLM one finite logit in the row."""

import hmac
import logging
import time
import weakref
from collections import Counter
from threading import Thread
from typing import Any

import torch
from vllm.tokenizers import cached_tokenizer_from_config
from vllm.v1.worker.gpu.sample.logits_processor import LogitsProcessor

from .._core import TokenizerError, UnmarkableError
from .._cuda.driver import has_kernel, kernel_serves
from .._cuda.slots import DeviceSlots
from .._cuda.trust import trusted_module
from .._key import Key, secret_of
from .._model_vocabulary import vocabulary_of
from .._sampler import WARM_UP_BITS, Sampler
from .._vocabulary import Memory
from ._host_slots import HostSlots
from ._policy import AUDIT_FLAGS, OptedOut, is_constrained, operators_policy, settings_of, ticket_of
from ._responses import Response, Responses

SECONDS_BETWEEN_LOGS = 10.0

# Under vLLM's own logger, which is the only one that it gives a handler.
logger = logging.getLogger("vllm.flipmark")


class Watermark(LogitsProcessor):  # type: ignore[misc]
    """Its settings come from the environment: see docs/vllm.md."""

    # The one of this worker, for AuditedWorker.
    latest: "weakref.ref[Watermark] | None" = None

    def __init__(self, vllm_config: Any, req_states: Any) -> None:
        self._policy, self._config, self._states = operators_policy(), vllm_config, req_states
        _refuse_unmarkable(vllm_config)
        _require_last(type(self), vllm_config.model_config.logits_processors)
        if self._policy.log_path and not vllm_config.parallel_config.worker_extension_cls:
            raise ValueError(f"FLIPMARK_LOG needs vllm serve with {AUDIT_FLAGS}")
        self._vocabulary, self._no_vocabulary = None, ""
        try:
            tokenizer = cached_tokenizer_from_config(vllm_config.model_config)
            self._vocabulary = vocabulary_of(tokenizer, self._policy.reasoning_end)
        except TokenizerError as error:
            self._no_vocabulary = str(error)
        self.responses, self._memory = Responses(req_states), Memory()
        self._arriving: dict[int, Response] = {}
        self._host = HostSlots(req_states)
        self._device: DeviceSlots | None = None
        self._replica, self._admitted = _name_of_replica(vllm_config), 0
        self._arrivals: Counter[str] = Counter()
        self._logged = self.counts()
        self.adopt(self._policy.first_key)
        Watermark.latest = weakref.ref(self)
        Thread(target=_log_while_alive, args=[Watermark.latest], daemon=True).start()

    def adopt(self, key: Key) -> None:
        """Raises if the key does not suit the model. Otherwise, requests may now name it."""
        policy, device = self._policy, self._states.device
        if key.fingerprint:
            key.check_tokenizer(self._config.model_config.tokenizer)
        if self._vocabulary is None and (key.words or policy.ensure):
            raise TokenizerError(
                "word keys and FLIPMARK_ENSURE need to know what each token spells: leave out "
                f"--skip-tokenizer-init, or give --tokenizer ({self._no_vocabulary})"
            )
        sampler = policy.plain_sampler(key)
        on_device = kernel_serves(sampler, device)
        if on_device and self._device is None:
            module = trusted_module(device, torch.float32)
            self._device = DeviceSlots(module, self._states, self._config.num_speculative_tokens)
        where = "the CUDA kernel" if on_device else "the CPU core"
        if not on_device and has_kernel(key, device):
            trusted_module(device, torch.float32)  # So that no request waits for it, or fails it.
            where += ", from the CUDA kernel's shortlists"
        policy.keys[key.id], self._newest_key = key, key
        logger.info("flipmark: marking with key %s (%s), on %s", key.id, key.scheme, where)

    @classmethod
    def validate_params(cls, sampling_params: Any) -> None:
        operators_policy().check(sampling_params)

    def add_request(self, req_idx: int, sampling_params: Any) -> bool:
        """It never raises, since that would stop the engine."""
        if self._device is not None and not self._arriving:
            self.responses.follow_the_device(self._device)  # vLLM is about to write over some.
        self.responses.vacate(req_idx)
        self._arriving[req_idx] = response = self._new_response(req_idx, sampling_params)
        return response.why_unmarked is None

    def _new_response(self, slot: int, params: Any) -> Response:
        prompt, prefill = self._states.prompt_len.np[slot], self._states.prefill_len.np[slot]
        key, is_resumed = self._policy.key_for(params), bool(prefill > prompt)
        seed = self._next_seed(key)
        seed = seed if params.seed is None else params.seed % 2**64
        kind, why_unmarked = "drawn", None
        try:
            sampler = self._policy.sampler_for(
                params,
                seed=seed,
                vocabulary=self._vocabulary,
                memory=self._memory,
                # If its earlier draws are gone, warm-up was over within the first few of them.
                warm_up_bits=0 if is_resumed else WARM_UP_BITS,
            )
        except ValueError as error:
            kind = {OptedOut: "opted_out", UnmarkableError: "greedy"}.get(type(error), "invalid")
            why_unmarked = "greedy decoding" if kind == "greedy" else str(error)
            sampler = Sampler(None, seed=seed, vocabulary=self._vocabulary)
            if prompt and kind == "invalid":
                logger.warning("flipmark: a request is served unmarked: %s", error)
        is_new = (
            bool(prompt) and not is_resumed
        )  # The rows of vLLM's memory profile have no prompt.
        self._arrivals[kind] += is_new
        ticket = ticket_of(params)
        likeness = params.seed, params.extra_args, settings_of(params), is_constrained(params)
        return Response(sampler, seed, ticket, int(prompt), likeness, why_unmarked, not is_new)

    def _next_seed(self, key: Key) -> int:
        """Every tensor-parallel rank draws, and all must agree, so this cannot be the system's."""
        self._admitted += 1
        message = f"vllm fresh noise {self._replica} {self._admitted}".encode()
        return int.from_bytes(hmac.digest(secret_of(key), message, "sha256")[:8])

    def apply_staged_writes(self) -> None:
        """The new requests' prompts can be read from here on."""
        for slot, response in self._arriving.items():
            if response.why_unmarked is None or response.ticket:
                response = self.responses.begin(slot, response)
            if self._device is not None:
                # The kernel does not count a response's marked tokens, which its log line needs.
                is_plain = response.why_unmarked is None and not response.ticket
                response.is_on_device = is_plain and kernel_serves(
                    response.sampler, self._states.device
                )
                sampler = response.sampler if response.is_on_device else None
                self._device.admit(slot, sampler, counted=response.is_counted)
        self._arriving.clear()
        if self._device is not None:
            self._device.flush()

    def apply(self, logits: torch.Tensor, ctx: Any) -> torch.Tensor:
        found = ((slot, self.responses.in_slots.get(slot)) for slot in ctx.idx_mapping_np.tolist())
        drawn = {slot: x for slot, x in found if x is not None and x.why_unmarked is None}
        on_host = {slot: x for slot, x in drawn.items() if not x.is_on_device}
        if self._device is not None and len(on_host) < len(drawn):
            if self._device.must_be_read:
                self.responses.follow_the_device(self._device)
            logits = self._device.draw(logits, ctx)
        return self._host.draw(logits, ctx, on_host) if on_host else logits

    def counts(self) -> dict[str, int]:
        """Since the start. A request is unmarked until the key has chosen one of its tokens."""
        places: list[Any] = [x for x in (self._host, self._device) if x is not None]
        marked, arrivals = sum(x.marked_requests for x in places), self._arrivals.copy()
        return {
            "requests": arrivals.total(),
            "marked": marked,
            "unmarked": arrivals.total() - marked,
            "greedy": arrivals["greedy"],
            "opted_out": arrivals["opted_out"],
            "failed_draws": sum(x.failed_draws for x in places),
        }

    def _log_counts(self) -> None:
        counts = self.counts()
        if counts != self._logged:
            has_failed = counts["failed_draws"] > self._logged["failed_draws"]
            fields = " ".join(f"{name}={count}" for name, count in counts.items())
            level = logging.WARNING if has_failed else logging.INFO
            logger.log(level, "flipmark: key=%s %s", self._newest_key.id, fields)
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
