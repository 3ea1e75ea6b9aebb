"""Calls a processor as vLLM's model runner does, around a model that is only noise."""

from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy
import torch

FLAG = ["flipmark.vllm:Watermark"]
VOCABULARY = 1000


class StagedWriteTensor:
    """vLLM's needs Triton."""

    def __init__(self, size, dtype, device, uva_instead_of_gpu=False):
        self.gpu, self.staged = torch.zeros(size, dtype=dtype, device=device), []

    def stage_write(self, slot, start, values):
        self.staged.append(((slot, slice(start, start + len(values))), values))

    def stage_write_elem(self, slot, value):
        self.staged.append((slot, value))

    def apply_write(self):
        for place, values in self.staged:
            self.gpu[place] = torch.tensor(values)
        self.staged = []


class UvaBackedTensor:
    """vLLM's needs pinned memory. Like it, this one replaces `gpu` at each copy."""

    device = "cpu"

    def __init__(self, size, dtype):
        self.np = torch.zeros(size, dtype=dtype).numpy()
        self.copy_to_uva()

    def copy_to_uva(self):
        self.gpu = torch.tensor(self.np, device=self.device)


def toy_model(tokens):
    """Few tokens are likely, so that contexts repeat."""
    logits = numpy.random.default_rng([len(tokens), tokens[-1]]).normal(0, 2, VOCABULARY)
    logits[:30] += 5
    return logits.astype(numpy.float32)


def engine_config(**changes):
    return SimpleNamespace(
        **{
            "instance_id": "1",
            "model_config": SimpleNamespace(
                tokenizer=None,
                is_diffusion=False,
                seed=0,
                logits_processors=["a:B", "flipmark.vllm:Watermark"],
            ),
            "parallel_config": SimpleNamespace(
                distributed_executor_backend="mp",
                data_parallel_index=0,
                worker_extension_cls="",
                enable_batch_sharded_sampling=False,
            ),
            "watermark_config": None,
            "speculative_config": None,
            "num_speculative_tokens": 3,
            **changes,
        }
    )


@dataclass(eq=False)
class Request:
    params: object
    prompt: list
    output: list = field(default_factory=list)

    @property
    def tokens(self):
        return self.prompt + self.output


class ToyEngine:
    def __init__(self, vllm, device, tokenizer, **changes):
        self.vllm, self.device, self.model = vllm, device, toy_model
        UvaBackedTensor.device = device
        self.states = vllm.RequestState(4, 400, 400, 3, VOCABULARY, device)
        self.validate = vllm.processors.build_custom_logits_processors_params_validator(FLAG)
        config = engine_config(**changes)
        config.model_config.loaded_tokenizer = tokenizer
        (self.processor,) = vllm.processors.build_custom_logits_processors(
            config, self.states, False, FLAG
        )

    def submit(self, prompt=(5, 6, 7), **settings):
        params = self.vllm.Params(**settings)
        self.validate(params)
        return self.admit(Request(params, list(prompt)))

    def admit(self, request):
        self.states.add_request(request, len(request.prompt), request.tokens, 0, 300)
        request.is_processed = self.processor.add_request(self.slot(request), request.params)
        self.states.apply_staged_writes()
        self.processor.apply_staged_writes()
        return request

    def slot(self, request):
        return self.states.req_id_to_index[request]

    def release(self, request):
        self.states.remove_request(request)

    def process(self, sequences):
        """Takes each request's (tokens, drafts). Returns the logits before and after."""
        rows = [
            (self.slot(request), offset, tokens + drafts[:offset])
            for request, (tokens, drafts) in sequences.items()
            for offset in range(len(drafts) + 1)
        ]
        slots, offsets, prefixes = zip(*rows, strict=True)
        requests = numpy.array([self.slot(request) for request in sequences])

        def tensor(values, dtype=torch.int32):
            return torch.tensor(values, dtype=dtype, device=self.device)

        context = self.vllm.processors.LogitsContext(
            expanded_idx_mapping=tensor(slots),
            idx_mapping=tensor(requests),
            idx_mapping_np=requests,
            expanded_local_pos=tensor(offsets),
            input_ids=tensor([prefix[-1] for prefix in prefixes]),
            pos=tensor([len(prefix) - 1 for prefix in prefixes], torch.int64),
            seq_lens_upper_bound_np=numpy.array([len(t + d) for t, d in sequences.values()]),
        )
        logits = numpy.stack([self.model([max(t, 0) for t in prefix]) for prefix in prefixes])
        with torch.inference_mode():
            processed = self.processor.apply(tensor(logits, torch.float32), context)
        return logits, processed.numpy(force=True)

    def step(self, drafts_of, forced=None):
        """Commits each request's drafts for as long as they match, and then one token more."""
        _, logits = self.process({r: (r.tokens, drafts) for r, drafts in drafts_of.items()})
        rows = iter(logits)
        for request, drafts in drafts_of.items():
            for row, draft in [(next(rows), draft) for draft in [*drafts, None]]:
                assert not request.is_processed or numpy.isfinite(row).sum() == 1
                request.output.append(int(row.argmax()) if forced is None else forced)
                if request.output[-1] != draft:
                    break
            ids = self.states.all_token_ids.gpu[self.slot(request)]
            ids[: len(request.tokens)] = torch.tensor(request.tokens)
            self.states.total_len.gpu[self.slot(request)] = len(request.tokens)

    def run(self, request, length):
        while len(request.output) < length:
            self.step({request: []})
        self.release(request)
        return request.output
