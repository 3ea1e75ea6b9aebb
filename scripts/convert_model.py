"""Converts a SmolLM2 model from the Hugging Face hub to a GGUF file, without torch.

The tests and the demo use it. For other models, download a GGUF file or use llama.cpp's converter.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

WEIGHT_TYPES = {
    "f32": (gguf.GGMLQuantizationType.F32, gguf.LlamaFileType.ALL_F32),
    "f16": (gguf.GGMLQuantizationType.F16, gguf.LlamaFileType.MOSTLY_F16),
    "bf16": (gguf.GGMLQuantizationType.BF16, gguf.LlamaFileType.MOSTLY_BF16),
    "q8_0": (gguf.GGMLQuantizationType.Q8_0, gguf.LlamaFileType.MOSTLY_Q8_0),
}
# llama.cpp knows pre-tokenizers only by name. These are the steps that it calls "smollm".
SMOLLM_STEPS = ["Digits", "ByteLevel"]


def fetch_json(repository: str, name: str) -> Any:
    return json.loads(Path(hf_hub_download(repository, name)).read_bytes())


def check_family(config: Any, tokenizer: Any) -> None:
    steps = [step["type"] for step in (tokenizer["pre_tokenizer"] or {}).get("pretokenizers", [])]
    if config["model_type"] != "llama" or config.get("rope_scaling") or steps != SMOLLM_STEPS:
        raise ValueError("it is not of the SmolLM2 family; use llama.cpp's convert_hf_to_gguf.py")


def describe_network(writer: gguf.GGUFWriter, config: Any) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(float(config["rope_theta"]))


def describe_tokenizer(writer: gguf.GGUFWriter, tokenizer: Any, settings: Any) -> None:
    ids = tokenizer["model"]["vocab"]
    spellings = sorted(ids, key=ids.get)
    types = [gguf.TokenType.NORMAL] * len(spellings)
    for added in tokenizer["added_tokens"]:
        types[added["id"]] = (
            gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        )
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(spellings)
    writer.add_token_types(types)
    writer.add_token_merges([" ".join(pair) if isinstance(pair, list) else pair for pair in merges])
    writer.add_bos_token_id(ids[settings["bos_token"]])
    writer.add_eos_token_id(ids[settings["eos_token"]])
    writer.add_add_bos_token(False)
    if "chat_template" in settings:
        writer.add_chat_template(settings["chat_template"])


def read_tensors(path: str) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """The safetensors package cannot give bfloat16 to numpy, so this reads the file itself."""
    with open(path, "rb") as file:
        entries = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
    entries.pop("__metadata__", None)
    for name, entry in entries.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, and only BF16 weights are read")
        offset = data_start + entry["data_offsets"][0]
        stored = np.memmap(path, np.uint16, "r", offset, tuple(entry["shape"]))
        yield name, gguf.quants.dequantize(stored.view(np.uint8), gguf.GGMLQuantizationType.BF16)


def pair_rotary_rows(weight: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """transformers rotates row i of a head with row i + half; llama.cpp, with its neighbour."""
    within_head = np.arange(head_size).reshape(2, -1).T.ravel()
    head_starts = np.arange(0, len(weight), head_size)
    return np.take(weight, np.add.outer(head_starts, within_head).ravel(), axis=0)


def save(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def convert(repository: str, path: Path, weights: str) -> None:
    config = fetch_json(repository, "config.json")
    tokenizer = fetch_json(repository, "tokenizer.json")
    check_family(config, tokenizer)
    matrix_type, file_type = WEIGHT_TYPES[weights]
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name(repository)
    writer.add_file_type(file_type)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    describe_network(writer, config)
    describe_tokenizer(writer, tokenizer, fetch_json(repository, "tokenizer_config.json"))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, weight in read_tensors(hf_hub_download(repository, "model.safetensors")):
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weight = pair_rotary_rows(weight, head_size)
        kind = matrix_type if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
        gguf_name = names.get_name(name, try_suffixes=[".weight"])
        if gguf_name is None:
            raise ValueError(f"llama.cpp has no place for {name}")
        writer.add_tensor(gguf_name, gguf.quants.quantize(weight, kind), raw_dtype=kind)
    save(writer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hub_name", help="such as HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("output", type=Path, help="the GGUF file, written whole or not at all")
    advice = "q8_0 writes one answer soonest; with AVX512-BF16, bf16 reads text faster"
    parser.add_argument("--weights", choices=WEIGHT_TYPES, default="q8_0", help=advice)
    given = parser.parse_args()
    try:
        given.output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=given.output.parent) as folder:
            partial = Path(folder, given.output.name)
            convert(given.hub_name, partial, given.weights)
            os.replace(partial, given.output)
    except (OSError, ValueError) as error:
        sys.exit(f"cannot convert {given.hub_name}: {error}")


if __name__ == "__main__":
    main()
