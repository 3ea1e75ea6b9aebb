"""Marks everything that a transformers model generates: `watermark(model, key)`."""

from contextvars import ContextVar
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NoReturn

import torch
from transformers import (
    GenerationConfig,
    LogitNormalization,
    LogitsProcessorList,
    MinPLogitsWarper,
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
)
from transformers.generation.candidate_generator import (
    AssistedCandidateGenerator,
    EarlyExitCandidateGenerator,
)
from transformers.models.whisper.generation_whisper import WhisperGenerationMixin

from ._core import TokenizerError, UnmarkableError
from ._key import Key, handle_of
from ._mark import Mark, has_grammar
from ._model_vocabulary import vocabulary_of
from ._processors import Decoding, receipt_of_segments
from ._result import Receipt
from ._sampler import WARM_UP_BITS, Rule, Sampler
from ._secrets import hides_secrets
from ._tokenizer import TokenizerSource
from ._vocabulary import Vocabulary

__all__ = ["Watermark", "watermark"]

_WARPERS_OF_THE_CORE = (
    TemperatureLogitsWarper,
    TopKLogitsWarper,
    TopPLogitsWarper,
    MinPLogitsWarper,
    LogitNormalization,
)
_WAY_OUT = 'Pass do_sample=True with num_beams=1, or use a "green-red" key'


@dataclass
class _Call:
    """What the hooks learn during one call of `generate`."""

    config: Any = None
    # Whisper decodes more than once: for each segment of sound, and each temperature that it tries.
    decodings: list[Decoding] = field(default_factory=list)
    is_healing: bool = False


_call: ContextVar[_Call | None] = ContextVar("flipmark_call", default=None)


@hides_secrets
def watermark(
    model: Any,
    key: Key | None,
    *,
    payload: int | None = None,
    ensure: int | None = None,
    ensure_depth: float | None = None,
    tokenizer: TokenizerSource | None = None,
    reasoning_end: str | None = None,
    rule: Rule | None = None,
    warm_up_bits: float = WARM_UP_BITS,
) -> "Watermark":
    """Marks every `model.generate()` until the result is removed, or its `with` block ends.

    `tokenizer` defaults to the one saved with the model. With no key, sampling is unmarked
    Permute-and-Flip.
    """
    if not hasattr(model, "_get_logits_processor"):
        raise TypeError(
            f"{type(model).__name__} cannot generate: pass a model, or a pipeline's .model"
        )
    # Wrappers such as PEFT's and torch.compile's hand the work to the model inside them.
    model = model._prepare_generation_config.__self__
    vocabulary = None
    if key is not None:
        handle_of(key)
        if key.fingerprint:
            key.check_tokenizer(_named_tokenizer(model) if tokenizer is None else tokenizer)
        is_needed = bool(key.words or ensure or reasoning_end)
        vocabulary = _vocabulary(model, tokenizer, reasoning_end, is_needed)
    options = {"ensure": ensure, "ensure_depth": ensure_depth, "warm_up_bits": warm_up_bits}
    return Watermark(model, key, payload, vocabulary=vocabulary, rule=rule, **options)


def _named_tokenizer(model: Any) -> str:
    if not model.name_or_path:
        raise TokenizerError("this model names no tokenizer: pass tokenizer= the one that it uses")
    return str(model.name_or_path)


def _vocabulary(
    model: Any, tokenizer: TokenizerSource | None, reasoning_end: str | None, is_needed: bool
) -> Vocabulary | None:
    """A key on tokens can do without one, but then finds no turns and no hidden reasoning."""
    try:
        return vocabulary_of(
            _named_tokenizer(model) if tokenizer is None else tokenizer, reasoning_end
        )
    except TokenizerError as error:
        if not is_needed:
            return None
        raise TokenizerError(
            "word keys, ensure and reasoning_end need to know what each token spells: pass "
            f"tokenizer= the model's loaded tokenizer, or its tokenizer.json ({error})"
        ) from error


class Watermark(Mark):
    """`receipts` has one entry for each sequence that the last call returned."""

    def __init__(self, model: Any, key: Key | None, payload: int | None, **options: Any) -> None:
        super().__init__(key, payload, **options)
        self._in_segments = isinstance(model, WhisperGenerationMixin)
        self.receipts: list[Receipt] = []
        # `watermarking_config` would give one processor, which is told nothing of the settings.
        self._attach(
            model,
            {
                "generate": self._generate,
                "heal_tokens": self._heal_tokens,
                "_get_logits_processor": self._get_logits_processor,
                "_get_candidate_generator": self._get_candidate_generator,
                "init_continuous_batching": self._refuse_continuous_batching,
            },
        )

    def _within(self, call: _Call, method: str, *arguments: Any, **options: Any) -> Any:
        outer = _call.set(call)
        try:
            return self._originals[method](*arguments, **options)
        finally:
            _call.reset(outer)

    def _heal_tokens(self, *arguments: Any, **options: Any) -> Any:
        """It rewrites the prompt's last token by a `generate` of its own, which is no response."""
        return self._within(_Call(is_healing=True), "heal_tokens", *arguments, **options)

    def _generate(self, *arguments: Any, **options: Any) -> Any:
        if _writes_no_response(options.get("generation_config")):
            return self._originals["generate"](*arguments, **options)
        if options.get("custom_generate") is not None:
            raise UnmarkableError("custom_generate may bypass the mark: use Sampler in that loop")
        call, self.receipts = _Call(), []
        output = self._within(call, "generate", *arguments, **options)
        if call.decodings:
            self._finish(call.decodings, call.config, output)
        elif self._key is not None:
            raise UnmarkableError(
                f"{type(self._model).__name__}.generate bypassed the mark: "
                "watermark the language model inside it"
            )
        return output

    def _finish(self, decodings: list[Decoding], config: Any, output: Any) -> None:
        last = decodings[-1]
        if last.scores is not None and getattr(output, "scores", None):
            output.scores = tuple(last.scores[step] for step in range(len(output.scores)))
        sequences = output["sequences"] if isinstance(output, dict) else output
        ends, padding = _listed(config._eos_token_tensor), _listed(config._pad_token_tensor)
        if not self._in_segments:
            self.receipts = last.receipts(sequences, ends)
            return
        self.receipts = [
            receipt_of_segments(decodings, ids, ends + padding, self._new_sampler(memory=None))
            for ids in sequences.numpy(force=True)
        ]

    def _get_logits_processor(self, generation_config: Any, *arguments: Any, **options: Any) -> Any:
        config = generation_config
        build = self._originals["_get_logits_processor"]
        beams = (config.num_beams or 1) > 1
        if _writes_no_response(config) or (self._key is None and (beams or not config.do_sample)):
            return build(config, *arguments, **options)
        self._refuse_unmarkable(config, beams)

        leading = build(
            _changed(config, do_sample=False, renormalize_logits=False), *arguments, **options
        )
        warpers = build(config, *arguments, **options)[len(leading) :]
        call = _call.get() or _Call()
        keeps_scores = bool(config.return_dict_in_generate and config.output_scores and not beams)
        in_core = not (beams or keeps_scores) and all(
            type(w) in _WARPERS_OF_THE_CORE for w in warpers
        )
        settings = _sampler_settings(config)
        self._new_sampler(**settings)  # Refuses top_k=1, wherever the cut is made.
        uncut_temperature = None
        if not in_core:
            uncut_temperature = settings.get("temperature", 1) if self._options["ensure"] else None
            settings = {"temperature": 1 if config.do_sample else 0}
        is_constrained = has_grammar(leading)

        def new_sampler() -> Sampler:
            # From torch's generator, so that set_seed repeats a run.
            seed = int(torch.randint(2**63 - 1, (), device="cpu"))
            sampler = self._new_sampler(seed=seed, **settings)
            sampler.constrain(is_constrained)
            return sampler

        mask = "decoder_" * self._model.config.is_encoder_decoder + "attention_mask"
        decoding = Decoding(
            new_sampler,
            options["input_ids_seq_length"],
            prompt_mask=(options.get("model_kwargs") or {}).get(mask),
            padding=_listed(config._pad_token_tensor),
            biases=not in_core and self._key is not None and self._key.biases_logits,
            uncut_temperature=uncut_temperature,
            beams=config.num_beams or 1,
            keeps_scores=keeps_scores,
            in_segments=self._in_segments,
        )
        call.config, self.receipts = config, []
        call.decodings.append(decoding)
        processors = LogitsProcessorList([*leading, decoding.follow, *([] if in_core else warpers)])
        if not beams:
            processors.append(decoding.draw)
            # This call's own copy of the config: an argmax finds the draw, with no softmax.
            vars(config).update(_NO_SAMPLING)
        return processors

    def _refuse_unmarkable(self, config: Any, beams: bool) -> None:
        if self._key is not None and not self._key.biases_logits:
            refusal = f"a {self._key.scheme} key cannot mark"
            if beams:
                raise UnmarkableError(f"{refusal} beam search. {_WAY_OUT}")
            if not (config.do_sample or self._options["ensure"]):
                raise UnmarkableError(f"{refusal} greedy decoding without ensure=. {_WAY_OUT}")
        for name in ("watermarking_config", "assistant_ensemble_weight"):
            if getattr(config, name) is not None:
                raise UnmarkableError(f"{name} would disturb flipmark's draw: leave it out")

    def _get_candidate_generator(self, *, logits_processor: Any, **options: Any) -> Any:
        """Keeps the draw from the drafter, whose logits may be fake or of another vocabulary."""
        owners = [getattr(processor, "__self__", None) for processor in logits_processor]
        decoding = next((owner for owner in owners if isinstance(owner, Decoding)), None)
        if decoding is not None:
            ours = (decoding.follow, decoding.draw)
            logits_processor = LogitsProcessorList(p for p in logits_processor if p not in ours)
        build = self._originals["_get_candidate_generator"]
        drafter = build(logits_processor=logits_processor, **options)
        if decoding and type(drafter) in (AssistedCandidateGenerator, EarlyExitCandidateGenerator):
            drafter.logits_processor.append(decoding.draft)
        return drafter

    def _refuse_continuous_batching(self, *arguments: Any, **options: Any) -> NoReturn:
        raise UnmarkableError(
            "continuous batching bypasses the mark: call generate, "
            'without cache_implementation="paged"'
        )


# An assistant is handed the config, and warns of sampling settings that it does not use.
_NO_SAMPLING = {
    "do_sample": False,
    "temperature": 1.0,
    "top_k": 50,
    "top_p": 1.0,
    "min_p": None,
}


def _writes_no_response(config: GenerationConfig | None) -> bool:
    call = _call.get()
    return bool(getattr(config, "is_assistant", False) or (call and call.is_healing))


def _sampler_settings(config: GenerationConfig) -> dict[str, Any]:
    if not config.do_sample:
        return {"temperature": 0}
    settings = {name: getattr(config, name) for name in ("temperature", "top_k", "top_p", "min_p")}
    return {name: value for name, value in settings.items() if value is not None}


def _changed(config: GenerationConfig, **changes: Any) -> GenerationConfig:
    changed = copy(config)
    vars(changed).update(changes)
    return changed


def _listed(tokens: torch.Tensor | None) -> list[int]:
    return [] if tokens is None else tokens.flatten().tolist()
