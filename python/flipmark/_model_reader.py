"""A transformers model as a detector's helper: it only supplies logits."""

import inspect
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import torch
import transformers

from ._core import NEUTRAL_PROMPT, TokenizerError
from ._model_vocabulary import vocabulary_of
from ._tokenizer import Encoder, TokenizerSource, open_encoder
from ._vocabulary import Vocabulary

# Earlier text tells a model little more, and attention grows dearer with it.
_MOST_WINDOW = 1024
_MOST_PROMPT = 3072
_ROWS_A_RUN = 256  # Bounds the logits that are held at once.


class ModelReader:
    def __init__(self, model: Any, tokenizer: TokenizerSource | None) -> None:
        generates: bool = isinstance(model, transformers.GenerationMixin)
        if not generates or model.config.is_encoder_decoder:
            raise TypeError(
                "model must be a decoder-only transformers language model, not "
                f"{type(model).__name__}: load one with AutoModelForCausalLM"
            )
        self._model = model
        self._tokenizer = _tokenizer_of(model, tokenizer)
        context = getattr(self._model.config.get_text_config(), "max_position_embeddings", 4096)
        self._window = min(context // 2, _MOST_WINDOW)
        self._prompt_room = min(context - self._window, _MOST_PROMPT)
        self._prompt: list[int] = []

    def describe(self, for_words: bool) -> tuple[Any, Encoder, int, int, Vocabulary | None]:
        vocabulary = self._model.get_input_embeddings().num_embeddings
        spellings = vocabulary_of(self._tokenizer) if for_words else None
        return self._read, open_encoder(self._tokenizer), vocabulary, self._window, spellings

    def set_prompt(self, prompt: str | list[int] | None) -> None:
        if isinstance(prompt, list):
            ids = prompt
        elif self._tokenizer.chat_template:
            chat = [{"role": "user", "content": prompt or NEUTRAL_PROMPT}]
            ids = self._tokenizer.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
        else:
            ids = self._tokenizer.encode(prompt or "")
        too_long = len(ids) > self._prompt_room
        self._prompt = ids[:1] + ids[len(ids) + 1 - self._prompt_room :] if too_long else ids

    def _read(self, ids: list[int], first: int) -> Iterator[torch.Tensor]:
        tokens = torch.tensor([self._prompt + ids[:-1]], device=self._model.device)
        wanted = len(self._prompt) + first - 1  # A row predicts the token after its own.
        can_skip = "logits_to_keep" in inspect.signature(self._model.forward).parameters
        cache = None
        for start in range(0, tokens.shape[1], _ROWS_A_RUN):
            part = tokens[:, start : start + _ROWS_A_RUN]
            rows = start + part.shape[1] - max(wanted, start)
            # The last layer is a fifth of a small model's work, and a prompt needs none of it.
            skip = {"logits_to_keep": max(rows, 1)} if can_skip else {}
            with torch.inference_mode():
                run = self._model(part, past_key_values=cache, use_cache=True, **skip)
            cache = run.past_key_values
            if rows > 0:
                yield run.logits[0, -rows:].cpu()


def _tokenizer_of(model: Any, given: TokenizerSource | None) -> Any:
    """The model's own is preferred, since it is what the key is checked against."""
    if model.name_or_path:
        return _load(model.name_or_path)
    if isinstance(given, transformers.PreTrainedTokenizerBase):
        return given
    raise TokenizerError(
        "this model names no tokenizer: pass tokenizer= its transformers tokenizer"
    )


@lru_cache(maxsize=4)
def _load(name: str) -> Any:
    return transformers.AutoTokenizer.from_pretrained(name)
