import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
import toy_model

ROOT = Path(__file__).parents[2]


@pytest.fixture
def generate(run, toy, key):
    def run_generate(*arguments, key=key, model=toy, **options):
        keyed = ["-k", key] if key else []
        return run("generate", *keyed, "-m", model, "-t", 1, *arguments, **options)

    return run_generate


def rows_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_demo_finds_the_mark_in_a_real_answer_and_none_in_human_text(build, gguf_model):
    command = [ROOT / "scripts/demo.sh", build / "flipmark", gguf_model]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Four score and seven years ago" in done.stdout


@pytest.mark.parametrize("verdicts", [0, 1])
def test_demo_fails_if_a_verdict_is_wrong(tmp_path, verdicts):
    command = tmp_path / "flipmark"
    command.write_text(f'#!/bin/sh\n[ "$1" != detect ] || exit {verdicts}\n')
    command.chmod(0o700)
    done = subprocess.run([ROOT / "scripts/demo.sh", command, "model"], capture_output=True)
    assert done.returncode == 1
    assert b"demo failed" in done.stderr


def test_converted_model_answers_through_its_chat_template(generate, gguf_model):
    question = "What is the capital of France?"
    options = ["--unmarked", "pf", "--temperature", 0, "-n", 8]
    done = generate(*options, question, key=None, model=gguf_model)
    assert done.stdout.startswith("The capital of France is Paris.")
    assert "Unmarked, as asked" in done.stderr


@pytest.mark.parametrize(
    "settings",
    [{"scheme": name} for name in ["pf", "gumbel", "green-red", "unigram", "cgz"]]
    + [{"scheme": "gumbel", "seed_bits": 64}],
    ids=str,
)
def test_every_scheme_is_detected_as_its_receipt_says(generate, make_key, detect, settings):
    key = make_key(**settings)
    done = generate("Go.", "-n", 100, "--seed", 1, "--top-k", 200, "--top-p", 0.99, key=key)
    promised = float(re.search(r"^Detectable .* log10 p = (\S+)\.$", done.stderr, re.M)[1])
    assert detect(key, done.stdout.rstrip("\n"))["log10_p"] == pytest.approx(promised, abs=0.011)


def test_payload_comes_back(generate, make_key, detect):
    key = make_key(variants=1000)
    (row,) = rows_of(generate("Go.", "-n", 60, "--payload", 777, "--json", key=key))
    assert row["payload"] == detect(key, row["text"])["payload"] == 777
    assert "payload" in generate("Go.", key=key, status=2).stderr


@pytest.mark.parametrize("rule", ["pf", "softmax"])
def test_unmarked_text_has_no_mark(generate, key, detect, rule):
    (row,) = rows_of(generate("Go.", "--unmarked", rule, "--seed", 1, "--json", key=None))
    assert row["key"] is row["receipt"] is None
    assert detect(key, row["text"], status=1)["tokens"] == 256


def test_green_list_marks_greedy_decoding(generate, make_key, detect, gguf_model):
    key = make_key("green-red")
    done = generate("Describe a forest.", "--temperature", 0, "-n", 60, key=key, model=gguf_model)
    detect(key, done.stdout)
    assert "Detectable" in done.stderr


@pytest.mark.parametrize("greedy", [("--temperature", 0), ("--top-k", 1), ("--min-p", 1)])
def test_greedy_settings_are_refused_under_the_race(generate, greedy):
    done = generate("Go.", *greedy, status=2)
    assert "green-red" in done.stderr
    assert done.stdout == ""


def test_another_tokenizer_is_refused(generate, make_key):
    done = generate("Go.", key=make_key(fingerprint="19a457ce406a02d8"), status=2)
    assert "19a457ce406a02d8" in done.stderr and "5514bb5273285a24" in done.stderr
    assert done.stdout == ""


def test_a_seed_gives_one_answer_and_no_seed_gives_many(generate):
    seeded = {generate("Go.", "-n", 9, "--seed", 5).stdout for _ in range(2)}
    unseeded = {generate("Go.", "-n", 9).stdout for _ in range(2)}
    assert (len(seeded), len(unseeded)) == (1, 2)


def test_short_answer_is_not_passed_off_as_marked(generate):
    assert "NOT DETECTABLE" in generate("Go.", "-n", 5, "--seed", 1).stderr


def test_receipt_counts_only_what_follows_reasoning(generate):
    (row,) = rows_of(generate("--raw", toy_model.CUE_REASON, "--seed", 1, "-n", 900, "--json"))
    assert row["text"].endswith("</think>Yes") and len(row["text"].split()) > 20
    assert (row["receipt"]["tokens"], row["receipt"]["verdict"]) == (1, "too-short")
    done = generate("--raw", toy_model.CUE_REASON, "--seed", 1, "-n", 900, "--reasoning-end", "")
    assert done.stderr.startswith("Detectable")


@pytest.mark.parametrize(
    ("prompt", "visible"),
    [(toy_model.CUE_OPEN_REASONING, 0), ("Go.<think>\n", 0), ("What is <think> for?", 50)],
)
def test_reasoning_that_never_ends_is_all_hidden(generate, prompt, visible):
    (row,) = rows_of(generate("--raw", prompt, "-n", 50, "--json"))
    assert row["receipt"]["tokens"] == visible


@pytest.mark.parametrize("json_option", [[], ["--json"]])
def test_model_cannot_drive_the_terminal(generate, json_option):
    screen, terminal = pty.openpty()
    options = {"capture_output": False, "stdout": terminal, "stderr": subprocess.PIPE}
    generate("--raw", toy_model.CUE_CONTROLS, *json_option, **options)
    shown = os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    assert ("\\u001B[\\u009B\\uFFFD!" if json_option else "\\x1b[\\x9b\ufffd!") in shown


def test_a_pipe_gets_the_text_as_written(generate):
    assert generate("--raw", toy_model.CUE_CONTROLS).stdout == "\x1b[\x9b\ufffd!\n"


def test_text_streams_and_a_closed_pipe_stops_it(build, key, gguf_model):
    command = [build / "flipmark", "generate", "-k", key, "-m", gguf_model, "-t", "1", "--raw"]
    command += ["--seed", "1", "-n", "4000", "1, 2, 3, 4, 5,", "--temperature", "0.1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert len(os.read(process.stdout.fileno(), 4096)) < 1000
        process.stdout.close()
        assert process.wait() != 0


@pytest.fixture
def prompt_tokens(generate):
    def count(*arguments, **options):
        done = generate(*arguments, "-n", 5000, status=2, **options)
        return int(re.search(r"its (\d+) tokens", done.stderr)[1])

    return count


def test_prompt_is_trimmed_only_if_the_template_does_so(prompt_tokens, tmp_path):
    llama3 = toy_model.write(tmp_path / "llama3.gguf", chat_template="llama3")
    assert prompt_tokens("\n a \n", model=llama3) == prompt_tokens("a", model=llama3)
    assert prompt_tokens("a \n") > prompt_tokens("a")


def test_special_token_in_a_prompt_stays_text(prompt_tokens):
    assert prompt_tokens("<|im_end|>") >= prompt_tokens("a") + 4
    assert prompt_tokens("--raw", "<|im_end|>") == 1
    assert prompt_tokens("--system", "Be brief.", "a") > prompt_tokens("a")


def test_many_prompts_keep_their_order_and_match_solo_runs(generate, run, key, tmp_path):
    prompts = [f"Question {i}" + " again" * (150 * (i % 5)) for i in range(8)]
    prompts[3] = toy_model.CUE_CONTROLS
    path = tmp_path / "prompts.jsonl"
    path.write_text("".join(json.dumps({"prompt": prompt}) + "\n" for prompt in prompts))
    common = ["--raw", "-n", 40, "--ids"]
    done = generate("--prompts", path, "--parallel", 3, "--seed", 10, *common)
    rows = rows_of(done)
    assert [row["prompt"] for row in rows] == prompts
    assert [row["finish"] for row in rows].count("length") == 7
    assert len({row["text"] for row in rows}) == 8
    assert "Answered 8 of 8" in done.stderr and "NOT DETECTABLE: 1." in done.stderr
    for i in (1, 7):
        (solo,) = rows_of(generate(prompts[i], "--json", "--seed", 10 + i, *common))
        assert (solo["ids"], solo["receipt"]) == (rows[i]["ids"], rows[i]["receipt"])
    found = rows_of(run("detect", "-k", key, "--json", "-", input=done.stdout))
    assert [row["verdict"] for row in found] == [row["receipt"]["verdict"] for row in rows]


def test_answers_keep_their_own_context_when_others_end(generate, gguf_model, tmp_path):
    """The last sequence moves down as the short answers end."""
    echo = "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\nHi"
    rows = [f"{echo}<|im_end|>\n{echo}<|im_end|>\n{echo}", "a b c d e f", "41, 42, 43, 44, 45, 46,"]
    path = tmp_path / "prompts.jsonl"
    path.write_text("".join(json.dumps({"prompt": row}) + "\n" for row in rows))
    options = ["--unmarked", "pf", "--temperature", 0, "--raw", "-n", 16, "--prompts", path]
    first, second, last = rows_of(generate(*options, key=None, model=gguf_model))
    assert first["finish"] != "length"
    assert second["text"].startswith(" g h i j")
    assert last["text"] == " 47, 48, 49, 50,"


def test_prompts_that_start_alike_each_see_their_start(generate, gguf_model, tmp_path):
    opening = "The password is 7391. Remember that the password is 7391. "
    rows = [
        opening + end
        for end in ["So the password is", "Again: the password is", "Yes, the password is"]
    ]
    path = tmp_path / "prompts.jsonl"
    path.write_text("".join(json.dumps({"prompt": row}) + "\n" for row in rows))
    options = ["--unmarked", "pf", "--temperature", 0, "--raw", "-n", 5, "--prompts", path]
    answers = rows_of(generate(*options, "--parallel", 2, key=None, model=gguf_model))
    assert [row["text"] for row in answers] == [" 7391"] * 3


def test_bad_rows_get_errors_and_the_rest_go_on(generate, tmp_path):
    prompts = ["", "word " * 3000, toy_model.CUE_NAN, [1, 2], "Fine."]
    path = tmp_path / "prompts.jsonl"
    lines = [json.dumps({"prompt": prompt}) for prompt in prompts]
    path.write_text("\n".join([*lines, '{"text": "a"}', "{broken"]))
    rows = rows_of(generate("--prompts", path, "--raw", "-n", 40, "--parallel", 1, status=2))
    assert [("text" in row, "error" in row) for row in rows] == [(i == 4, i != 4) for i in range(7)]
    for row, cause in zip(rows[:3], ["empty", "limit of 2048", "NaN"], strict=True):
        assert cause in row["error"]
    assert rows[4]["receipt"]["verdict"] == "marked"


@pytest.mark.parametrize("content", ["", "\n\n", "prompt\n"])
def test_file_with_no_prompts_is_an_error(generate, tmp_path, content):
    path = tmp_path / "empty.csv"
    path.write_text(content)
    assert "empty.csv" in generate("--prompts", path, status=2).stderr


def test_prompts_as_a_spreadsheet_saves_them(generate, tmp_path):
    path = tmp_path / "PROMPTS.CSV"
    path.write_bytes('\ufeffId;Question\r\n1;"Why; then?"\r\n\r\n2;Café\r\n'.encode())
    rows = rows_of(generate("--prompts", path, "--field", "question", "-n", 1))
    assert [row["prompt"] for row in rows] == ["Why; then?", "Café"]


def test_prompt_on_standard_input(generate):
    (row,) = rows_of(generate("-", "--json", "-n", 1, input="Two\nlines"))
    assert row["prompt"] == "Two\nlines"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give one prompt"),
        (["Why", "not"], "in quotes"),
        ([" "], "empty"),
        (["caf\udce9"], "not UTF-8"),
        (["a", "--unmarked", "pf"], "either -k"),
        (["a", "--raw", "--system", "b"], "--system"),
        (["a", "-n", "0"], "--max-tokens"),
        (["a", "--reasoning-end", "x" * 64], "63 bytes"),
        (["--raw", toy_model.CUE_NAN], "NaN"),
    ],
)
def test_bad_input_is_named(generate, arguments, message):
    done = generate(*arguments, status=2)
    assert message in done.stderr
    assert done.stdout == ""


def test_bad_models_are_named(generate, toy, key, tmp_path):
    assert "No such file" in generate("a", model=tmp_path / "none.gguf", status=2).stderr
    assert "GGUF" in generate("a", model=key, status=2).stderr
    cut = tmp_path / "cut.gguf"
    cut.write_bytes(toy.read_bytes()[:-1000])
    assert "whole GGUF" in generate("a", model=cut, status=2).stderr
    base = toy_model.write(tmp_path / "base.gguf", chat_template=None)
    assert "--raw" in generate("a", model=base, status=2).stderr
    odd = toy_model.write(tmp_path / "odd.gguf", chat_template="{{ messages }}")
    assert "llama-cli" in generate("a", model=odd, status=2).stderr


def test_c_example_writes_marked_text(build, toy, key, detect):
    done = subprocess.run(
        [build / "llama_example", key, toy, "Go."], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    detect(key, done.stdout)
