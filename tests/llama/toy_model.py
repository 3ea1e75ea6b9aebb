"""A GGUF model with SmolLM2's tokenizer whose next token depends on the last one alone.

It writes a thousand tokens a second, and can be made to say what a real model rarely does. By
default it picks among 500 words for ever. A raw prompt that ends in a cue gets that cue's script.
"""

import re
import sys
from itertools import pairwise
from pathlib import Path

import gguf
import numpy as np

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
import convert_model

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
WIDTH = 32
CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
END = "<|im_end|>"
# In the byte-level alphabet: ESC, [, the two bytes of the control CSI, and a lone lead byte.
CONTROLS = ["ě", "[", "Â", "Ľ", "â", "!", END]
CUE_CONTROLS, CUE_NAN, CUE_REASON, CUE_OPEN_REASONING = "#", "%", "&", "@"


def write(path, chat_template=CHATML):
    tokenizer = convert_model.fetch_json(REPOSITORY, "tokenizer.json")
    settings = convert_model.fetch_json(REPOSITORY, "tokenizer_config.json")
    del settings["chat_template"]
    if chat_template:
        settings["chat_template"] = chat_template
    ids = tokenizer["model"]["vocab"]
    for added, name in zip(tokenizer["added_tokens"][-2:], ["<think>", "</think>"], strict=True):
        ids[name] = ids.pop(added["content"])
        added["special"] = False
    words = [spelling for spelling in ids if re.fullmatch("Ġ[a-z]{4,}", spelling)]
    answers, thoughts = words[:500], words[500:600]

    # Each rule is one dimension of the embedding: after any of these tokens, one of those.
    rules = [(list(ids), answers), ([CUE_REASON, *thoughts], [*thoughts, "</think>"])]
    for script in (
        [CUE_CONTROLS, *CONTROLS],
        ["</think>", "Yes", END],
        [CUE_OPEN_REASONING, "<think>"],
    ):
        rules += [([last], [following]) for last, following in pairwise(script)]
    writer = gguf.GGUFWriter(path, "llama")
    convert_model.describe_tokenizer(writer, tokenizer, settings)
    save_network(writer, ids, rules)
    return path


def write_with_sentencepiece(path):
    """One whose tokenizer has nothing in common with that, and which splits words in two."""
    syllables = [first + vowel + last for first in "bdfgk" for vowel in "aeiou" for last in "lmnrs"]
    starts, endings = ["▁" + each for each in syllables], ["ed", "ing", "ly", "é", ","]
    special = {"<unk>": gguf.TokenType.UNKNOWN}
    special |= dict.fromkeys(["<s>", "</s>"], gguf.TokenType.CONTROL)
    types = special | {f"<0x{byte:02X}>": gguf.TokenType.BYTE for byte in range(256)}
    types |= dict.fromkeys([*starts, *endings], gguf.TokenType.NORMAL)
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("llama")
    writer.add_token_list(list(types))
    writer.add_token_types(list(types.values()))
    writer.add_token_scores([0.0] * len(types))
    writer.add_chat_template(CHATML)
    rules = [(list(types), starts), (starts[::2], endings)]
    save_network(writer, {spelling: index for index, spelling in enumerate(types)}, rules)
    return path


def save_network(writer, ids, rules):
    embedding = np.zeros((len(ids), WIDTH), np.float32)
    output = np.zeros_like(embedding)
    random = np.random.default_rng(0)
    for dimension, (lasts, following) in enumerate(rules):
        embedding[[ids[last] for last in lasts]] = np.eye(WIDTH)[dimension]
        logits = 60 + random.uniform(0, 0.5, len(following))
        output[[ids[token] for token in following], dimension] = logits / np.sqrt(WIDTH)
    if CUE_NAN in ids:
        embedding[ids[CUE_NAN]] = np.nan

    sizes = dict.fromkeys(["num_hidden_layers", "num_attention_heads", "num_key_value_heads"], 1)
    sizes |= {"hidden_size": WIDTH, "intermediate_size": WIDTH, "max_position_embeddings": 2048}
    convert_model.describe_network(writer, sizes | {"rms_norm_eps": 1e-6, "rope_theta": 1e4})
    writer.add_tensor("token_embd.weight", embedding)
    writer.add_tensor("output.weight", output)
    for name in ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"]:
        writer.add_tensor(f"{name}.weight", np.ones(WIDTH, np.float32))
    for name in ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"]:
        writer.add_tensor(f"blk.0.{name}.weight", np.zeros((WIDTH, WIDTH), np.float32))
    convert_model.save(writer)
