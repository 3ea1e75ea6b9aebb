"""The examples of the README, the docs, `--help` and examples/ run as they are written."""

import os
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest
from huggingface_hub.constants import HF_HOME
from isolation import ISOLATED, NO_ISOLATION, can_isolate

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PAGES = {path.name: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
PROGRAM = ROOT / os.environ.get("FLIPMARK_BUILD", "build") / "flipmark"
COMMANDS = re.findall(r"^  (\w+)  ", subprocess.check_output([PROGRAM, "--help"], text=True), re.M)
assert "detect" in COMMANDS
# What needs another environment or minutes, and the tests that run the same thing.
TESTED_ELSEWHERE = {
    r"make |python -m pytest|python scripts/convert_model": ".ci/run",
    r"pip install": "tests/python/test_package.py",
    r".*vllm serve": "tests/vllm_server",
    r".*flipmark\.ray|import ray": "tests/ray",
    r"python -m flipmark\.eval": "tests/eval",
    r"from flipmark\.llama_cpp": "tests/python/check_llama_cpp.py",
    r"python bench/gpu": "bench/gpu.py",
}
VERDICT = re.compile(r"\b(?:marked|no-evidence|too-short|tag valid|tag altered)\b(?= \(|\)|\")")


def is_run_here(example):
    return not any(re.match(pattern, example) for pattern in TESTED_ELSEWHERE)


def blocks_of(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", PAGES[page], re.M | re.S)
    return [(language, code) for language, code in found if language in languages]


def shell_examples(page):
    """Each command, with the output that the page shows, if it shows any."""
    for language, code in blocks_of(page, "sh", "console"):
        code = code.replace("\\\n", "")
        if language == "console":
            yield from re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.M)
        else:
            yield from ((line, None) for line in code.splitlines() if line and is_run_here(line))
    for line in re.findall(r"\| `(flipmark \w+ -k [^`]*)` \|", PAGES[page]):
        yield line, None


def run_in_shell(build, examples):
    if not can_isolate():  # The servers listen on fixed ports.
        pytest.skip(NO_ISOLATION)
    lines = [f"source {HERE / 'prelude.sh'}"]
    for number, (line, shown) in enumerate(examples):
        lines.append(line if shown is None else f"{{ {line}\n}} >shown-{number} || [ $? != 2 ]")
        if line.startswith("flipmark wrap"):
            lines.append("kill $(jobs -p) 2>/dev/null && wait || true")
    variables = {"FLIPMARK": build / "flipmark", "HOME": os.getcwd(), "HF_HOME": HF_HOME}
    done = subprocess.run(
        [*ISOLATED, "bash", "-x", "-c", "\n".join(lines)],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    for number, (line, shown) in enumerate(examples):
        if shown is not None:
            printed = Path(f"shown-{number}").read_text()
            assert VERDICT.findall(printed) == VERDICT.findall(shown), line
            assert printed.split()[:1] == shown.split()[:1], line


@pytest.mark.parametrize("page", [page for page in PAGES if any(shell_examples(page))])
def test_shell_examples(build, examples, page):
    run_in_shell(build, list(shell_examples(page)))


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_of_help(build, run, examples, command):
    if command == "verify":
        for stored, name in [
            ("service.pub",) * 2,
            ("text.json", "result.json"),
            ("text.txt", "essay.txt"),
        ]:
            shutil.copy(ROOT / "tests/fixtures/signed" / stored, name)
    lines = run(command, "--help").stdout.split("Examples:\n")[1].splitlines()
    run_in_shell(build, [(line, None) for line in lines])


@pytest.fixture(scope="module")
def names():
    """What the Python examples take for granted."""
    import flipmark
    import torch
    import transformers

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    return {
        "flipmark": flipmark,
        "transformers": transformers,
        "key": flipmark.Key.load(ROOT / "tests/fixtures/marks/pf.key"),
        "text": (ROOT / "tests/fixtures/marks/pf.txt").read_text()[:200],
        "model": transformers.AutoModelForCausalLM.from_pretrained(name),
        "inputs": transformers.AutoTokenizer.from_pretrained(name)("Once", return_tensors="pt"),
        "batch": 1,
        "logits": torch.zeros(1, 99),
        "next_logits": lambda tokens: torch.zeros(1, 99),
    }


@pytest.mark.parametrize(
    "code",
    [
        pytest.param(code, id=page)
        for page in PAGES
        for _, code in blocks_of(page, "python")
        if is_run_here(code)
    ],
)
def test_python_examples(examples, names, code):
    if 'save("my.key")' in code:
        os.remove("my.key")
    exec(code, dict(names))


@pytest.mark.parametrize("page", [page for page in PAGES if blocks_of(page, "c")])
def test_c_examples_compile(page):
    for _, code in blocks_of(page, "c"):
        includes, body = code.split("\n\n", 1)
        start = "void f(const struct llama_vocab *vocab, const flipmark_key *key) {"
        folders = [f"-I{ROOT / x}" for x in ("include", "adapters/llama", ".env/include")]
        line = ["cc", "-fsyntax-only", "-Werror=implicit", *folders, "-xc", "-"]
        subprocess.run(line, input=f"{includes}\n{start}\n{body}}}", text=True, check=True)


def test_the_transformers_program(capsys, monkeypatch):
    import flipmark
    import transformers

    key = flipmark.Key.load(ROOT / "tests/fixtures/marks/pf.key")
    monkeypatch.setattr(flipmark.Key, "generate", lambda **_: key)
    transformers.set_seed(1)
    runpy.run_path(ROOT / "examples/mark_transformers.py")
    assert "The mark is there" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES)
def test_no_command_hides_outside_a_fenced_block(page):
    prose = re.sub(r"^```.*?^```", "", PAGES[page], flags=re.M | re.S)
    assert not re.findall(r"^    (?:\$ |flipmark \w|python |pip |curl ).*", prose, re.M)


@pytest.mark.parametrize(
    "path",
    [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")],
    ids=lambda x: x.name,
)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", x).lower().replace(" ", "-") for x in headings]
