"""A transformers model that writes many answers in one batch, and scores them."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
import transformers

from .prompts import Prompt
from .shortcuts import new_cache, pack_weights, use_grouped_attention
from .writers import Writer

_SCORED_AT_ONCE = 4
_MOST_ROWS = 160  # A CPU's products gain little beyond this, and an interruption loses one batch.
_CACHE_BYTES = 3 * 2**30


def _fastest_type(device: torch.device) -> Any:
    if device.type != "cpu":
        return "auto"
    # Without these instructions bfloat16 is emulated, and far slower than float32.
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    # oneDNN may have been told to keep to older instructions than the CPU has.
    is_native = features.get("avx512_bf16") and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if is_native else torch.float32


def _cache_bytes(config: Any) -> int:
    """About what one position takes in the cache, in half precision."""
    heads = getattr(config, "num_attention_heads", 1)
    shared = getattr(config, "num_key_value_heads", None) or heads
    return int(4 * config.num_hidden_layers * config.hidden_size * shared / heads)


def _seats(sources: list[int]) -> list[int]:
    """A row of the next batch for each source. Most keep their own, so that little is copied."""
    free, kept = set(range(len(sources))), []
    for source in sources:
        kept.append(source in free)
        free.discard(source)
    return [source if keeps else free.pop() for source, keeps in zip(sources, kept, strict=True)]


class Model:
    """The weights are loaded on first use, which a resumed run may never reach."""

    def __init__(self, name: str, device: str) -> None:
        self.name = name
        try:
            self.device = torch.empty(0, device=device).device
        except (RuntimeError, AssertionError) as error:
            raise ValueError(f"torch cannot use --device {device}: {error}") from error
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        config = transformers.AutoConfig.from_pretrained(name).get_text_config()
        self.vocabulary: int = config.vocab_size
        self.positions: int = getattr(config, "max_position_embeddings", 2**30)
        self._bytes_a_position = _cache_bytes(config)

    @cached_property
    def network(self) -> Any:
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        network: Any = transformers.AutoModelForCausalLM.from_pretrained(
            self.name, dtype=_fastest_type(self.device)
        )
        use_grouped_attention(network)
        return network.to(self.device)

    @cached_property
    def ends(self) -> frozenset[int]:
        """End tokens and their kin, and ids that the tokenizer lacks. None is ever text."""
        added = self.tokenizer.added_tokens_decoder.items()
        special = [token for token, entry in added if entry.special]
        return frozenset([*special, *range(len(self.tokenizer), self.vocabulary)])

    def is_chat(self, prompt: Prompt) -> bool:
        has_template = self.tokenizer.chat_template is not None
        if prompt.chat and not has_template:
            raise ValueError(
                f'the prompt {prompt.text[:40]!r} has "chat": true, but {self.name} has no chat '
                "template: take that out, or choose a chat model"
            )
        return has_template if prompt.chat is None else prompt.chat

    def encode_prompt(self, prompt: Prompt) -> list[int]:
        if not self.is_chat(prompt):
            return list(self.tokenizer.encode(prompt.text))
        chat = [{"role": "user", "content": prompt.text}]
        return list(
            self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
        )

    def text_of(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False))

    def _log_chances(self, ids: torch.Tensor, may_end: bool = True, **inputs: Any) -> torch.Tensor:
        logits = self.network(input_ids=ids, use_cache=True, **inputs).logits
        if not may_end:
            logits[..., list(self.ends)] = -torch.inf
        return torch.log_softmax(logits, -1, dtype=torch.float32)

    def _tensor(self, values: object) -> torch.Tensor:
        return torch.tensor(values, device=self.device)

    def write(
        self, jobs: Sequence[tuple[list[int], Writer]], length: int, may_end: bool = True
    ) -> Iterator[int]:
        """Runs each writer on its prompt, and yields the places of the jobs as they finish."""
        # Prompts of one length need no padding, and one that a batch shares is read once.
        order = sorted(range(len(jobs)), key=lambda place: (len(jobs[place][0]), jobs[place][0]))
        positions = length + max((len(prompt) for prompt, _ in jobs), default=0)
        most = min(_MOST_ROWS, max(1, _CACHE_BYTES // (positions * self._bytes_a_position)))
        batches = -(-len(jobs) // most)
        for batch in range(batches):
            places = order[batch * len(jobs) // batches : (batch + 1) * len(jobs) // batches]
            yield from self._write_batch({x: jobs[x] for x in places}, length, may_end)

    @torch.inference_mode()
    def _write_batch(
        self, jobs: dict[int, tuple[list[int], Writer]], length: int, may_end: bool
    ) -> Iterator[int]:
        pack_weights(self.network, _MOST_ROWS)
        prompts = list(dict.fromkeys(tuple(prompt) for prompt, _ in jobs.values()))
        width = max(map(len, prompts))
        ids = self._tensor([(0,) * (width - len(prompt)) + prompt for prompt in prompts])
        mask = self._tensor([[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts])
        cache = new_cache(self.network)
        held = {place: [prompts.index(tuple(prompt))] for place, (prompt, _) in jobs.items()}
        for _ in range(length):
            chances = self._log_chances(
                ids,
                may_end,
                attention_mask=mask,
                position_ids=(mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :],
                past_key_values=cache,
                logits_to_keep=1,
            )
            rows = chances[:, -1].cpu().numpy()
            moves = []
            for place, own in held.items():
                made = jobs[place][1].step([rows[row] for row in own])
                moves += [(place, own[row], token) for row, token in made]
                if not made:
                    yield place
            if not moves:
                return
            held, sources, tokens = {}, [0] * len(moves), [0] * len(moves)
            for (place, row, token), seat in zip(moves, _seats([x[1] for x in moves]), strict=True):
                held.setdefault(place, []).append(seat)
                sources[seat], tokens[seat] = row, token
            if sources != list(range(len(rows))):
                cache.reorder_cache(self._tensor(sources))
            ids = self._tensor(tokens)[:, None]
            mask = torch.nn.functional.pad(mask[sources], (0, 1), value=1)
        yield from held

    @torch.inference_mode()
    def surprisals(self, prompt: list[int], answers: list[list[int]]) -> list[float]:
        """Of each whole answer, in nats."""
        found = [0.0] * len(answers)
        cache: Any = transformers.DynamicCache(config=self.network.config)
        if len(prompt) > 1:
            self._log_chances(self._tensor([prompt[:-1]]), past_key_values=cache, logits_to_keep=1)
        order = sorted(
            (x for x in range(len(answers)) if answers[x]), key=lambda x: -len(answers[x])
        )
        for first in range(0, len(order), _SCORED_AT_ONCE):
            places = order[first : first + _SCORED_AT_ONCE]
            width = len(answers[places[0]])
            ids = self._tensor(
                [(prompt[-1:] + answers[x] + [0] * width)[: width + 1] for x in places]
            )
            branch = copy.deepcopy(cache)
            branch.reorder_cache(self._tensor([0] * len(ids)))
            chances = self._log_chances(ids[:, :-1], past_key_values=branch)
            for place, row in zip(places, chances.gather(2, ids[:, 1:, None]), strict=True):
                found[place] = -float(row[: len(answers[place])].sum())
        return found
