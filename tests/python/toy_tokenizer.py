"""A chat tokenizer of made-up words, a little narrower than the toy models' 1,000 logits."""

import random
from functools import cache

from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

CONTROLS = ["<pad>", "<|im_end|>", "<|im_start|>"]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
THINK, END_OF_THOUGHT = 990, 991
CHAT_TOKENS = [2, *range(984, 992)]


@cache
def toy_tokenizer(opener="<think>", closer="</think>"):
    choice = random.Random(0)
    words = {"".join(choice.choices("bdgklmnprstaeiou", k=5)): None for _ in range(999)}
    pieces = [word if number % 9 == 0 else f"▁{word}" for number, word in enumerate(words)]
    names = [*CONTROLS, *pieces[:975], *",.!?;▁", "\n", "user", "assistant", "system", "`", "<unk>"]
    backend = Tokenizer(models.Unigram([(name, -1.0) for name in names], len(names) - 1, False))
    backend.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="never")
    backend.decoder = decoders.Metaspace(prepend_scheme="never")
    backend.add_special_tokens(CONTROLS)
    backend.add_tokens([opener, closer])
    template = f"{{# {opener} {closer} #}}{TEMPLATE}"
    return PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token="<pad>", eos_token="<|im_end|>", chat_template=template
    )
