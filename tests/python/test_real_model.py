"""SmolLM2-135M-Instruct, and agreement with the command."""

import json
import threading

import pytest
import torch
from flipmark import Key, detect
from flipmark.transformers import watermark
from seeded_inputs import HUB_NAME, PROSE, SCHEMES, fixed_key, write, write_text
from transformers import AutoModelForCausalLM, TextIteratorStreamer, pipeline, set_seed

STORY = "Once upon a time, in a village by the sea,"
SAMPLING = {"do_sample": True, "temperature": 1.1, "min_new_tokens": 50, "max_new_tokens": 50}


@pytest.fixture(scope="module")
def model():
    torch.set_num_threads(1)
    return AutoModelForCausalLM.from_pretrained(HUB_NAME, dtype=torch.float32)


@pytest.fixture
def command_results(run, tmp_path):
    def results(keys, rows, *flags):
        for key in keys:
            if not (tmp_path / key.id).exists():
                key.save(tmp_path / key.id)
        path = tmp_path / "rows.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        ring = [word for key in keys for word in ("-k", tmp_path / key.id)]
        return list(
            map(json.loads, run("detect", *ring, "--json", *flags, path).stdout.splitlines())
        )

    return results


def roughly(value):
    """The command prints 12 digits."""
    if isinstance(value, dict):
        return {name: roughly(member) for name, member in value.items()}
    if isinstance(value, list):
        return [roughly(item) for item in value]
    return pytest.approx(value, rel=1e-10) if isinstance(value, float) else value


def assert_same(printed, result):
    assert printed == roughly(result.to_dict()) | {"source": printed["source"]}


@pytest.mark.parametrize("whole", [False, True])
def test_results_are_the_commands_field_for_field(command_results, text_key, tokenizer, whole):
    marked = write_text(text_key, tokenizer)
    texts = [
        marked,
        PROSE,
        "",
        "Привет, 世界 🙂 <|im_end|>\x04" * 9
        + marked
        + "世界🙂 "
        + PROSE * 3
        + write_text(text_key, tokenizer, seed=1),
        marked.replace(" ", " \u200b"),
        marked.replace("e", "\N{CYRILLIC SMALL LETTER IE}") + "\r\n",
    ]
    printed = command_results([text_key], [{"text": text} for text in texts], *["--whole"] * whole)
    for fields, text in zip(printed, texts, strict=True):
        assert_same(fields, detect(text_key, text, whole=whole))


def test_the_command_agrees_on_a_ring_of_every_scheme(command_results):
    ring = [fixed_key(number, **settings) for number, settings in enumerate(SCHEMES.values())]
    rows = [write(key, 400).tokens for key in ring]
    ring.append(fixed_key(9, variants=30))
    rows.append(write(ring[-1], payload=21).tokens)
    for fields, ids in zip(
        command_results(ring, [{"ids": ids} for ids in rows]), rows, strict=True
    ):
        assert fields["verdict"] == "marked"
        assert_same(fields, detect(ring, ids))


def test_the_command_finds_a_pipelines_padded_batch(command_results, model, tokenizer, text_key):
    writer = pipeline("text-generation", model, tokenizer=tokenizer)
    set_seed(0)
    with watermark(writer.model, text_key) as mark:
        outputs = writer([STORY, "Dear Anna,"], batch_size=2, return_full_text=False, **SAMPLING)
    rows = [{"text": output["generated_text"]} for (output,) in outputs]
    assert [fields["verdict"] for fields in command_results([text_key], rows)] == ["marked"] * 2
    assert [receipt.verdict for receipt in mark.receipts] == ["marked"] * 2


def test_a_stream_from_another_thread_is_marked(model, tokenizer, text_key):
    streamer = TextIteratorStreamer(tokenizer, skip_prompt=True, timeout=120)
    options = {**tokenizer(STORY, return_tensors="pt"), **SAMPLING, "streamer": streamer}
    set_seed(1)
    with watermark(model, text_key) as mark:
        thread = threading.Thread(target=model.generate, kwargs=options)
        thread.start()
        text = "".join(streamer)
        thread.join()
    assert detect(text_key, text) and mark.receipts[0]


def test_what_the_command_writes_is_found(run, gguf_model, text_key, tmp_path):
    text_key.save(tmp_path / "my.key")
    options = ["--temperature", 1.2, "-n", 80, "--seed", 1, "Write a long story about the sea."]
    text = run("generate", "-k", tmp_path / "my.key", "-m", gguf_model, *options).stdout
    assert detect(Key.load(tmp_path / "my.key"), text)
