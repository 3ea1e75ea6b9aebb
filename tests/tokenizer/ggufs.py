"""Writes GGUF files, and asks llama.cpp about them."""

import json
import subprocess

import gguf


def write_gguf(path, **fields):
    writer = gguf.GGUFWriter(path, "llama")
    for name, value in fields.items():
        writer.add_key_value(f"tokenizer.ggml.{name}", value, gguf.GGUFValueType.get_type(value))
    writer.add_context_length(8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def gguf_fields(settings, pre):
    added = settings["added_tokens"]
    tokens = sorted(settings["model"]["vocab"], key=settings["model"]["vocab"].get)
    types = [1] * len(tokens)
    for token in added:
        tokens[token["id"] : token["id"] + 1] = [token["content"]]
        types[token["id"] : token["id"] + 1] = [3 if token["special"] else 4]
    merges = [m if isinstance(m, str) else " ".join(m) for m in settings["model"]["merges"]]
    return {"model": "gpt2", "pre": pre, "tokens": tokens, "token_type": types, "merges": merges}


def llama_ids(path, text):
    options = ["--stdin", "--ids", "--no-bos", "--no-escape", "--no-parse-special", "--log-disable"]
    command = ["llama-tokenize", "-m", path, *options]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    return json.loads(done.stdout)
