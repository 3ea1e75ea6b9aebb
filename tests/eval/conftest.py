"""These tests use the installed package, and models so small that a whole report takes seconds."""

import random
from pydoc_data.topics import topics
from types import SimpleNamespace

import pytest
import tokenizers
import torch
import transformers
from fixed_secrets import with_secret
from flipmark import Key, Sampler
from flipmark.eval import schemes

CHAT = "{% for m in messages %}<|start|>{{ m.content }}<|end|>{% endfor %}<|start|>"


def save_tiny_model(folder, seed, vocabulary=400, template=CHAT):
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(unk_token="?"))
    words = sorted({word for word in topics["types"].split() if word.isalpha()})
    names = ["<|end|>", "<|start|>", "?", *random.Random(0).sample(words, vocabulary - 3)]
    backend.model = tokenizers.models.WordLevel({x: i for i, x in enumerate(names)}, "?")
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Split(
        tokenizers.Regex(r"[a-zA-Z]+|\S"), "removed", invert=True
    )
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|end|>", bos_token="<|start|>", chat_template=template
    ).save_pretrained(folder)
    torch.manual_seed(seed)
    config = transformers.LlamaConfig(
        vocab_size=vocabulary,
        hidden_size=32,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=400,
        initializer_range=0.4,
    )
    model = transformers.LlamaForCausalLM(config)
    model.lm_head.weight.data[:3] *= 0.7  # So that most answers are long, and a few end early.
    model.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Folders of a writer, a judge, and a model with another tokenizer and no chat template."""
    torch.set_num_threads(1)
    root = tmp_path_factory.mktemp("models")
    return {
        "writer": save_tiny_model(root / "<b>writer", 0),
        "judge": save_tiny_model(root / "judge", 1),
        "stranger": save_tiny_model(root / "stranger", 2, vocabulary=300, template=None),
    }


@pytest.fixture(scope="module", autouse=True)
def seeded_chance():
    """The evaluation draws its own keys and tokens. Here they are the same in every run."""
    chance, generate, start = random.Random(0), Key.generate, Sampler.__init__

    def fixed_key(*arguments, **settings):
        return with_secret(generate(*arguments, **settings), chance.randbytes(32))

    def seeded_start(sampler, key, *, seed=None, **settings):
        start(sampler, key, seed=chance.getrandbits(64) if seed is None else seed, **settings)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Key, "generate", fixed_key)
        patch.setattr(Sampler, "__init__", seeded_start)
        patch.setattr(schemes, "secrets", SimpleNamespace(randbits=chance.getrandbits))
        yield
