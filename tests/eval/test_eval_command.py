"""`python -m flipmark.eval`, from its arguments to its files."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pandas
import pytest
from flipmark import Key, detect
from flipmark.eval import model, plan, plots, prompts, run, summary, write_report
from flipmark.eval.__main__ import main
from flipmark.eval.model import Model
from flipmark.eval.prompts import Prompt
from flipmark.eval.rows import complete

EXAMPLES = Path(__file__).parents[2] / "examples"
ROWS = [
    {"prompt": "a list of objects"},
    {"prompt": "the type of", "text": "an object is a value that can be used in a class " * 9},
    {"prompt": "each function", "chat": False},
]
CLEAN = "".join(f"{json.dumps(row)}\n" for row in ROWS)
LITTLE = {"schemes": ["softmax"], "temperatures": [1], "stages": ["perplexity"], "tokens": 16}
SCHEMES = ["pf", "pf:words", "gumbel:undetectable", "green-red", "synthid", "Bigram"]


@pytest.fixture(scope="module")
def finished(tiny, tmp_path_factory):
    """Every stage, with the scheme and the attack of examples/."""
    folder = tmp_path_factory.mktemp("run")
    (folder / "prompts.jsonl").write_text(CLEAN)
    arguments = ["--model", tiny["writer"], "--judge", tiny["judge"], "--tokens", "48"]
    arguments += ["--prompts", str(folder / "prompts.jsonl"), "--out", str(folder)]
    arguments += ["--schemes", ",".join(SCHEMES[:-1]), "pf:temperature=0.6", "--trials", "60"]
    arguments += ["--scheme", f"{EXAMPLES}/eval_scheme.py:Bigram", "--temperatures", "1"]
    arguments += ["--attack", f"{EXAMPLES}/eval_attack.py:drop_articles", "--stages", "all"]
    assert main(arguments) == 0
    results = json.loads((folder / "report.json").read_text())
    return {"folder": folder, "arguments": arguments, "results": results}


@pytest.fixture
def no_plots(monkeypatch):
    monkeypatch.setattr(plots, "draw_all", lambda results: {})


@pytest.fixture
def written(monkeypatch, no_plots):
    """The size of each batch."""
    sizes, write_batch = [], Model._write_batch

    def counted(self, jobs, *others):
        sizes.append(len(jobs))
        return write_batch(self, jobs, *others)

    monkeypatch.setattr(Model, "_write_batch", counted)
    return sizes


def test_a_finished_run_needs_no_weights_and_gives_the_same_rows(
    finished, monkeypatch, tmp_path, no_plots
):
    shutil.copytree(finished["folder"] / "work", tmp_path / "work")
    monkeypatch.setattr(Model, "network", None)
    assert main([*finished["arguments"], "--out", str(tmp_path)]) == 0
    assert json.loads((tmp_path / "report.json").read_text()) == finished["results"]


def test_only_what_is_asked_and_new_is_written(tiny, tmp_path, written):
    options = {**LITTLE, "model": tiny["writer"], "out": tmp_path, "count": 2}
    first = run(**options | {"schemes": ["pf:context=2"]})
    assert [(x["scheme"], x["settings"], x["temperature"]) for x in first] == [
        ("pf", "context=2", 1)
    ] * 2
    more = run(**options | {"schemes": ["pf:context=2", "gumbel"], "count": 3})
    assert written == [2, 4] and more[:2] == first
    Path(first[0]["key_file"]).unlink()
    for change in ({}, {"tokens": 17}, {"top_k": 9}, {"model": tiny["judge"]}):
        run(**options | {"schemes": ["pf:context=2"]} | change)
    assert written[2:] == [1, 2, 2, 2]


def test_an_interruption_loses_only_the_batch_in_hand(tiny, tmp_path, written, monkeypatch):
    def interrupted(self, *arguments, counted=Model._write_batch):
        if len(written) == 1:
            written.append("stop")
            raise KeyboardInterrupt
        return counted(self, *arguments)

    monkeypatch.setattr(model, "_MOST_ROWS", 2)
    monkeypatch.setattr(Model, "_write_batch", interrupted)
    arguments = ["--model", tiny["writer"], "--schemes", "pf", "--count", "2", "--tokens", "16"]
    arguments += ["--stages", "perplexity", "--out", str(tmp_path)]
    assert main(arguments) == 130
    with (tmp_path / "work/answers-pf.jsonl").open("a") as file:
        file.write('\n{"a line that was cut sh')
    assert main(arguments) == 0
    assert written == [2, "stop", 2, 2]


def test_an_attack_is_run_again_when_its_code_changes(tiny, tmp_path, no_plots):
    options = {**LITTLE, "model": tiny["writer"], "out": tmp_path, "count": 2, "schemes": "pf"}
    for word in ("one", "other"):
        (tmp_path / "mine.py").write_text(f"def attack(text): return {word!r}")
        rows = run(**options, attacks=[f"{tmp_path}/mine.py:attack", lambda _, x=word: x])
        assert [row["text"] for row in rows if row["stage"] == "attacks"] == [word] * 4


@pytest.mark.parametrize(
    ("token", "log10_p", "message"),
    [(400, -1, "drew 400"), (5, 0.5, "at most 0"), (5, float("nan"), "at most 0")],
)
def test_a_scheme_that_breaks_its_contract_is_refused(tiny, tmp_path, token, log10_p, message):
    methods = {"__init__": lambda *_: None, "draw": lambda *_: token, "log10_p": lambda *_: log10_p}
    with pytest.raises(ValueError, match=message):
        run(model=tiny["writer"], schemes=[type("Mine", (), methods)], out=tmp_path)


@pytest.mark.parametrize(
    ("schemes", "names"),
    [
        (["pf,gumbel"], ["pf", "gumbel"]),
        (["pf:variants=4,context=2,cgz"], ["pf:context=2,variants=4", "cgz"]),
        (["pf:context=2:variants=4", "pf:variants=4,context=2"], ["pf:context=2,variants=4"]),
    ],
)
def test_schemes_may_be_listed_either_way(schemes, names):
    assert [spec.name for spec, _ in plan.choose_arms(schemes, [], ["0.7,0.70"])] == names


def test_pandas_loads_the_rows_and_they_alone_give_the_report(finished, tmp_path, no_plots):
    folder = finished["folder"]
    frame = pandas.read_json(folder / "answers.jsonl", lines=True, precise_float=True)
    assert not any(isinstance(x, list | dict) for x in frame.to_numpy().flat)
    assert summary.summarise(complete(frame.to_dict("records"))) == finished["results"]
    assert main(["--from", str(folder / "answers.jsonl"), "--out", str(tmp_path)]) == 0
    assert (tmp_path / "report.json").read_text() == (folder / "report.json").read_text()
    for row in frame[(frame.scheme == "pf") & (frame.stage == "edits")].itertuples():
        assert detect(Key.load(row.key_file), row.text).log10_p == row.log10_p
    with pytest.raises(ValueError, match="two answers to one prompt"):
        write_report(frame.to_dict("records") * 2, tmp_path)


def test_the_figures_show_marks_and_spare_unmarked_text(finished):
    results = finished["results"]
    assert (results["settings"]["chats"], results["settings"]["continuations"]) == (1, 2)
    arms = {arm["name"]: arm["edits"] for arm in results["edits"] if arm["temperature"] == 1}
    for name in ("pf", "pf:words", "synthid", "Bigram"):
        written, halved = arms[name]["as written"], arms[name]["50% replaced"]
        assert written["evidence"]["value"] > max(6, 2 * halved["evidence"]["value"])
        assert written["auroc"]["value"] > 0.9 and written["found_empirically"]["value"] > 0.6
    assert list(results["false_positives"]) == SCHEMES
    for sources in results["false_positives"].values():
        assert all(each["flagged"]["0.1"]["value"] < 0.25 for each in sources.values())
    helped = results["with_model"][0]["tests"]["with the model and prompt"]
    assert helped["found"][-1]["0.01"]["value"] > 0.6
    decoders = {(arm["name"], arm["temperature"]): arm for arm in results["decoders"]}
    greedy, softmax = decoders["softmax", 0], decoders["softmax:top_k=0", 1]
    assert greedy["perplexity"]["value"] < softmax["perplexity"]["value"]
    assert greedy["perplexity"]["value"] < greedy["judge_perplexity"]["value"]
    assert results["long"][0]["tests"]["default"]["found"][-1]["1e-06"]["value"] == 1


def test_ensure_is_charted_beside_fixed_temperatures(tiny, tmp_path):
    schemes = ["pf:ensure=60,temperature=0", "pf:temperature=0.05", "green-red:temperature=0"]
    run(model=tiny["writer"], schemes=schemes, stages=["perplexity"], tokens=64, out=tmp_path)
    ensured, fixed, _ = json.loads((tmp_path / "report.json").read_text())["deadlines"]
    assert ensured["missed"]["value"] < 0.3 and fixed["missed"]["value"] > 0.7
    assert ensured["nats_given_up"]["value"] > fixed["nats_given_up"]["value"]
    assert "pf:ensure=60" in (tmp_path / "plots/ensure.svg").read_text()


def test_one_setting_has_one_perplexity(finished):
    arms = finished["results"]["answers"] + finished["results"]["decoders"]
    first, second = (x["perplexity"] for x in arms if (x["name"], x["temperature"]) == ("pf", 0.6))
    assert first == second


def test_plots_name_your_work_their_samples_and_the_factor_for_green_lists(finished):
    pictures = {x.stem: x.read_text() for x in finished["folder"].glob("plots/*.svg")}
    for name in ("perplexity", "evidence", "length", "survival", "edits", "false-positives"):
        assert "Bigram" in pictures[name] and "95%" in pictures[name]
        assert re.search(r"\b3 answers|\b60 trials", pictures[name])
        assert "green-red (p ×100)" in pictures[name] or name == "false-positives"
    assert "drop_articles" in pictures["survival"]
    assert "too few answers: 3 of 20" in (finished["folder"] / "report.html").read_text()


@pytest.mark.parametrize("name", ["eval_attack.py", "eval_scheme.py"])
def test_the_examples_are_short(name):
    assert len((EXAMPLES / name).read_text().splitlines()) < 30


def test_the_page_stands_alone_and_holds_no_markup_or_secret_of_the_user(finished):
    folder = finished["folder"]
    page = (folder / "report.html").read_text()
    assert "&lt;b&gt;writer" in page and "<b>" not in page and "<script" not in page
    sources = re.findall(r'(?:src|href)="([^,"]*)', page)
    assert sources == ["data:image/svg+xml;base64"] * len(list(folder.glob("plots/*.svg")))
    secret = next(folder.glob("work/keys/*")).read_text().split("secret = ")[-1][:64]
    holders = [x for x in folder.rglob("*.*") if secret in x.read_text()]
    assert [path.stat().st_mode & 0o777 for path in holders] == [0o600]


@pytest.mark.parametrize(
    "saved",
    [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n\r\n"), CLEAN.rstrip(), CLEAN + CLEAN[:32]],
)
def test_prompts_are_read_as_people_save_them(tmp_path, saved):
    (tmp_path / "p").write_bytes(saved.encode())
    expected = [Prompt(row["prompt"], None if row is ROWS[0] else False) for row in ROWS]
    assert prompts.read([tmp_path / "p"]) == (expected, [ROWS[1]["text"]])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"Why?\n", "line 1: it is not JSON"),
        (b'{"prompt": "a"}\n\n{"question": "b"}', 'line 3: it has no "prompt"'),
        (b'{"prompt": " "}', "its prompt is empty"),
        (b'{"prompt": "a", "chat": "no"}', '"chat" true or false'),
        (b'{"prompt": "\\ud800"}', "surrogates"),
        (CLEAN.encode("utf-16"), "is not UTF-8"),
        (b"\n", "holds no prompts"),
        (b'{"prompt": "a"}\n' * 2, "at least 2 different prompts"),
        (CLEAN.replace("each", "each " * 300).encode(), "shorten it, or lower --tokens"),
    ],
)
def test_bad_prompts_are_refused_before_any_work(tiny, tmp_path, capsys, content, message):
    (tmp_path / "p").write_bytes(content)
    arguments = [
        "--model",
        tiny["writer"],
        "--prompts",
        str(tmp_path / "p"),
        "--out",
        str(tmp_path),
    ]
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("work/*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--judge stranger", "another tokenizer"),
        ("--device abacus", "--device abacus"),
        ("--schemes pff", "'pff' is no scheme"),
        ("--schemes pf:contxt=2", "no setting contxt"),
        ("--schemes pf:context=99", "pf:context=99 at temperature 0.5: "),
        ("--schemes pf:context=two", "pf:context=two at"),
        ("--schemes synthid:depth=3", "depth"),
        ("--schemes pf --temperatures 0.7 0", "pf at temperature 0: "),
        ("--schemes pf:ensure=200", "raise --tokens"),
        ("--schemes green-red:ensure=100", "green-red:ensure=100 at"),
        ("--temperatures -1", "from 0 up"),
        ("--temperatures nan", "from 0 up"),
        ("--stages speed", "'speed' is no stage"),
        ("--scheme fractions:Fraction", "needs a method called draw"),
        ("--scheme nowhere:Scheme", "cannot load nowhere:Scheme"),
        ("--attack string:nothing", "no class or function called nothing"),
        ("--attack string", "must be like module:name"),
        ("--schemes pf --attack builtins:len", "gave int, and not text"),
    ],
)
def test_bad_settings_are_refused_before_any_work(tiny, tmp_path, capsys, arguments, message):
    given = [tiny.get(word, word) for word in arguments.split()]
    assert main(["--model", tiny["writer"], *given, "--out", str(tmp_path)]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("work/*"))


@pytest.mark.parametrize("option", ["--model", "--prompts", "--schemes", "--attack", "--count"])
def test_a_pasted_secret_is_neither_shown_nor_sent(tmp_path, capsys, monkeypatch, option):
    monkeypatch.setattr(model, "Model", None)
    with suppress(SystemExit):
        assert main([option, "5ec2e7a0" * 8, "--out", str(tmp_path)]) == 2
    message = capsys.readouterr().err
    assert "error" in message and "5ec2e7a0" not in message


def test_a_chat_is_not_quietly_continued_by_a_model_with_no_template(tiny, tmp_path):
    options = {"model": tiny["stranger"], "prompts": tmp_path / "p", "out": tmp_path}
    (tmp_path / "p").write_text(CLEAN)
    assert not any(row["chat"] for row in run(**options, **LITTLE))
    (tmp_path / "p").write_text(CLEAN.replace("false", "true"))
    with pytest.raises(ValueError, match="has no chat template"):
        run(**options, **LITTLE)


def test_it_runs_as_a_module():
    command = [sys.executable, "-m", "flipmark.eval", "--count", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and "--count must be at least 2" in done.stderr
