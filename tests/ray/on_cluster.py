"""flipmark.ray on a real cluster. test_ray.py runs these, in order: the last one kills a node."""

import contextlib
import gzip
import json
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import flipmark
import numpy as np
import psutil
import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq
import pytest
import ray
from fixed_secrets import pin_secret
from flipmark.ray import scan, scan_files
from flipmark.ray.__main__ import main
from flipmark.ray._files import Folder
from flipmark.ray._scan import Scanner
from local_cluster import local_cluster
from moto.server import ThreadedMotoServer

sys.path.append(str(Path(__file__).parents[1] / "command"))
sys.path.append(str(Path(__file__).parents[1] / "parity"))
from parity_cases import Cases, alike  # noqa: E402
from toy_writer import Writer  # noqa: E402


@pytest.fixture(scope="module", autouse=True)
def cluster():
    with local_cluster(nodes=2) as started:
        yield started


@pytest.fixture(scope="module")
def writer(tmp_path_factory):
    return Writer(tmp_path_factory.mktemp("tokenizer") / "tokenizer.json", seed=1)


@pytest.fixture(scope="module")
def key_path(tmp_path_factory, writer):
    path = tmp_path_factory.mktemp("key") / "my.key"
    flipmark.Key.generate(tokenizer=writer.path).save(path)
    pin_secret(path)
    return path


@pytest.fixture(scope="module")
def key(key_path):
    return flipmark.Key.load(key_path)


@pytest.fixture(scope="module")
def texts(key, writer):
    """Marked, unmarked and too short, in turn."""

    def marked(seed):
        sampler = flipmark.Sampler(key, seed=seed)
        logits = np.random.default_rng(seed).normal(0, 2, (100, len(writer.word_ids)))
        ids = [sampler.sample(row, writer.word_ids) for row in logits.astype(np.float32)]
        return writer.tokenizer.decode(ids)

    return [t for n in range(10) for t in (marked(n), writer.text(seed=n), f"2020-01-1{n}")]


def command(*arguments):
    return main([str(each) for each in arguments])


def lines_in(folder):
    return [json.loads(row) for path in sorted(folder.glob("part-*")) for row in path.open("rb")]


def as_json(value):
    """A table has a null where JSON leaves a member out."""
    if isinstance(value, list):
        return list(map(as_json, value))
    if not isinstance(value, dict):
        return value
    optional = {"tag", "words_verdict", "page", "last_page", "error"}
    return {k: as_json(v) for k, v in value.items() if v is not None or k not in optional}


def test_scan_adds_what_detect_gives(key, key_path, texts, writer):
    rows = [{"n": n, "Text": text, "ids": None} for n, text in enumerate(texts)]
    rows += [
        {"n": 29, "Text": texts[0], "ids": [17, 18, 19]},
        {"n": 30, "Text": None, "ids": writer.encode(texts[0])},
        {"n": 31, "Text": None, "ids": None},
        {"n": 32, "Text": None, "ids": [1, -5]},
    ]
    dataset = ray.data.from_arrow(pa.Table.from_pylist(rows))
    *good, empty, negative = scan(dataset, key_path, alpha=1e-9).take_all()
    for row, found in zip(rows[:32], good, strict=True):
        expected = flipmark.detect(key, row["Text"] or row["ids"], alpha=1e-9).to_dict()
        assert as_json(found) == {**row, **expected}
    assert {row["verdict"] for row in good} == {"marked", "no-evidence", "too-short"}
    assert (empty["verdict"], empty["error"]) == (None, "the row has no 'text' and no 'ids'")
    assert negative["verdict"] is None and "negative" in negative["error"]


def test_no_secret_travels_and_a_workers_other_key_is_refused(tmp_path, key, key_path):
    with pytest.raises(TypeError, match="path"):
        scan(None, key)
    path = tmp_path / "copy.key"
    key.save(path)
    scanner = Scanner.prepare(path, 1e-6, False, None, None, "")
    secret = key.export().split("secret = ")[1][:64]
    assert secret.encode() not in pickle.dumps(scanner)
    assert bytes.fromhex(secret) not in pickle.dumps(scanner)
    path.unlink()
    flipmark.Key.generate().save(path)
    with pytest.raises(flipmark.KeyFileError, match="copy the same file"):
        scanner.judge({"ids": [1, 2, 3]})


def test_columns_are_never_replaced_or_guessed(key_path):
    def scanned(columns, field=None, prefix=""):
        scanner = Scanner.prepare(key_path, 1e-6, False, field, None, prefix)
        return scanner.add_columns(pa.table(columns)).to_pylist()[0]

    with pytest.raises(ValueError, match="already has 'score'"):
        scanned({"text": ["a"], "score": [5]})
    row = scanned({"body": ["a"], "score": [5]}, field="body", prefix="mark_")
    assert (row["score"], row["mark_verdict"]) == (5, "too-short")
    with pytest.raises(ValueError, match=r"name one of \['body'\]"):
        scanned({"body": ["a"]})
    assert scanned({"ids": ["7,8"]})["verdict"] is None


def test_json_lines_as_people_save_them(tmp_path, key, key_path, texts, capsys):
    rows = [{"n": n, "text": text + "\u2028é", "big": 10**30} for n, text in enumerate(texts)]
    lines = [json.dumps(row, ensure_ascii=False) for row in rows]
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.JSONL").write_text("\ufeff" + "\r\n\r\n".join(lines[:20]))
    bad = ["{broken", "{}", '{"text": 5}']
    (tmp_path / "in" / "b.jsonl.gz").write_bytes(
        gzip.compress("\n".join(lines[20:] + bad).encode())
    )
    assert command("-k", key_path, tmp_path / "in", "-o", tmp_path / "out") == 2
    assert "10 of 30 rows marked" in capsys.readouterr().err
    found = lines_in(tmp_path / "out")
    assert sorted((row for row in found if "n" in row), key=lambda row: row["n"]) == [
        {**row, **flipmark.detect(key, row["text"]).to_dict()} for row in rows
    ]
    places = [row["error"].split(": ")[0] for row in found if "n" not in row]
    assert places == [f"{tmp_path}/in/b.jsonl.gz:{line}" for line in (11, 12, 13)]


def test_ray_gives_what_the_command_gives(build, tmp_path, capsys):
    cases = Cases(build / "flipmark", tmp_path)

    def by_source(rows):
        return {row["source"]: row for row in alike(rows)}

    expected = by_source(cases.by_command(cases.files))
    assert command("-k", cases.keys, cases.files, "-o", tmp_path / "out") == 2
    assert "Skipped: 1." in capsys.readouterr().err
    assert by_source(lines_in(tmp_path / "out")) == expected

    found = by_source(scan_files(cases.files, cases.keys).take_all())
    assert found.pop(str(cases.files / ".hidden"))["skipped"]
    for row in found.values():
        if "error" in row:
            del row["payload"]
    assert found == expected

    assert command("-k", cases.keys, cases.rows_file, "-o", tmp_path / "rows") == 2
    rows = alike(lines_in(tmp_path / "rows"))
    results = zip(cases.rows, cases.row_results(), strict=True)
    assert rows[: len(cases.rows)] == [row | result for row, result in results]
    assert ["error" in row for row in rows[len(cases.rows) :]] == [True] * len(cases.bad_rows)


def test_a_chat_gives_a_row_for_each_answer(tmp_path, key_path, texts):
    row = {"messages": [{"role": "assistant", "content": text} for text in texts[:2]]}
    (tmp_path / "a.jsonl").write_text("\n" + json.dumps(row))
    assert command("-k", key_path, tmp_path / "a.jsonl", "-o", tmp_path / "out") == 0
    assert [(x["source"], x["verdict"], x["messages"]) for x in lines_in(tmp_path / "out")] == [
        (f"{tmp_path}/a.jsonl:2:messages[{n}]", verdict, row["messages"])
        for n, verdict in enumerate(["marked", "no-evidence"])
    ]


def test_refusals_name_their_cause(tmp_path, key_path, capsys):
    def refusal(*inputs, output="out"):
        assert command("-k", key_path, *inputs, "-o", tmp_path / output) == 2
        return capsys.readouterr().err.splitlines()[-1]

    (tmp_path / "a.jsonl").write_text('{"text": "a", "score": 1}\n')
    assert "does not exist" in refusal(tmp_path / "missing")
    secret = key_path.read_text().split("secret = ")[1][:64]
    assert secret[:8] not in refusal(secret) + refusal(tmp_path, "-k", secret)
    with pytest.raises(SystemExit):
        command("-k", key_path, tmp_path, "-o", "out", "--alpha", secret)
    assert secret[:8] not in capsys.readouterr().err
    assert "nothing is overwritten" in refusal(tmp_path / "a.jsonl", output=".")
    assert "alpha" in refusal(tmp_path / "a.jsonl", "--alpha", 2)
    assert not (tmp_path / "out").exists()
    module = [sys.executable, "-m", "flipmark.ray", "--help"]
    assert "RAY_ADDRESS" in subprocess.check_output(module, text=True)
    assert "already has 'score'" in refusal(tmp_path / "a.jsonl")
    assert not (tmp_path / "out" / "_SUCCESS").exists()


def test_parquet_in_an_object_store(key, key_path, texts):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    query = (
        f"?endpoint_override=127.0.0.1:{server.get_host_and_port()[1]}&scheme=http&region=us-east-1"
    )
    store, _ = pyarrow.fs.FileSystem.from_uri(f"s3://corpus{query}&allow_bucket_creation=true")
    store.create_dir("corpus/in/lang=en")
    pq.write_table(pa.table({"text": texts}), "corpus/in/lang=en/a.parquet", filesystem=store)
    assert command("-k", key_path, f"s3://corpus/in{query}", "-o", f"s3://corpus/out{query}") == 0
    assert as_json(pq.read_table("corpus/out", filesystem=store).to_pylist()) == [
        {"text": text, "lang": "en", **flipmark.detect(key, text).to_dict()} for text in texts
    ]
    assert store.get_file_info("corpus/out/_SUCCESS").is_file
    server.stop()


def test_a_rerun_task_replaces_its_half_written_file(tmp_path):
    folder = Folder(str(tmp_path / "out"), is_parquet=False, verdict_column="verdict")
    block = pa.table({"verdict": ["marked"] * 2, "line": [b'{"n": 1}\n', b'{"n": 2}\n']})
    task = SimpleNamespace(task_idx=7)
    with pytest.raises(ValueError, match="a store that all share"):
        folder.write([block], task)
    folder.start()
    folder.write([block], task)
    (part,) = tmp_path.glob("out/part-*")
    part.write_bytes(part.read_bytes()[:12])
    assert folder.write([block], task) == {"marked": 2}
    assert lines_in(tmp_path / "out") == [{"n": 1}, {"n": 2}]


def busy_workers(node):
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    with contextlib.suppress(psutil.Error):
        return [w for w in raylet.children() if "".join(w.cmdline()).startswith("ray::Read")]
    return []


@pytest.mark.parametrize(("kind", "victim"), [("jsonl", "worker"), ("parquet", "node")])
def test_each_row_is_there_once_after_a_kill(cluster, tmp_path, key, key_path, texts, kind, victim):
    rows = [{"n": n, "text": texts[n % 30]} for n in range(7200)]
    (tmp_path / "in").mkdir()
    for part in range(12):
        path = tmp_path / "in" / f"{part}.{kind}"
        if kind == "jsonl":
            path.write_text("\n".join(map(json.dumps, rows[part::12])))
        else:
            pq.write_table(pa.Table.from_pylist(rows[part::12]), path)
    (node,), out = cluster.worker_nodes, tmp_path / "out"
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(command, "-k", key_path, tmp_path / "in", "-o", out)
        while not (busy := any(out.glob("part-*")) and busy_workers(node)):
            assert not job.done(), "the job ended before the kill"
            time.sleep(0.005)
        if victim == "node":
            cluster.remove_node(node, allow_graceful=False)
        else:
            busy[0].kill()
        assert job.result() == 0
    expected = [flipmark.detect(key, text).to_dict() for text in texts]
    found = lines_in(out) if kind == "jsonl" else as_json(pq.read_table(out).to_pylist())
    found.sort(key=lambda row: row["n"])
    assert found == [{**row, **expected[row["n"] % 30]} for row in rows]
