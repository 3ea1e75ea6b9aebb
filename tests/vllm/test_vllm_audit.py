"""The middleware around the toy engine. tests/vllm_server runs it in a real server too."""

import asyncio
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from flipmark import detect
from seeded_inputs import fixed_key
from toy_engine import Request
from toy_tokenizer import CONTROLS, END_OF_THOUGHT, THINK, toy_tokenizer

KEY, NEXT_KEY = fixed_key(), fixed_key(1)
EXTENDED = SimpleNamespace(
    distributed_executor_backend="mp",
    data_parallel_index=0,
    enable_batch_sharded_sampling=False,
    worker_extension_cls="flipmark.vllm.AuditedWorker",
)


class Client:
    """What the middleware uses of vLLM's AsyncLLM. Its first replica serves nothing."""

    model_config = SimpleNamespace(served_model_name="toy")

    def __init__(self, engine):
        self.engine, self.engine_core = engine, self

    async def call_utility_all_async(self, _, method, timeout, arguments, options):
        from flipmark.vllm import AuditedWorker

        return [[None], [getattr(AuditedWorker(), method)(*arguments)]]

    async def generate(self, prompt, params, request_id):
        self.engine.validate(params)
        requests = [self.engine.admit(Request(params, prompt)) for _ in range(params.n)]
        try:
            for left in reversed(range(params.max_tokens)):
                self.engine.step(dict.fromkeys(requests, []))
                end = {"finish_reason": None if left else "length", "stop_reason": None}
                parts = [
                    SimpleNamespace(index=index, token_ids=request.output, **end)
                    for index, request in enumerate(requests)
                ]
                yield SimpleNamespace(outputs=parts)
        finally:
            for request in requests:
                self.engine.release(request)

    def ask(self, name, length=60, prompt=(5, 6, 7), **settings):
        params = self.engine.vllm.Params(max_tokens=length, **settings)
        return self.generate(list(prompt), params, name)


async def last_of(stream):
    return [part.token_ids for part in [output async for output in stream][-1].outputs]


async def vllms_app(scope, receive, send):
    if scope["type"] == "http":
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b"vllm:up 1\n"})
    else:
        for stage in ("startup", "shutdown"):
            await receive()
            await send({"type": f"lifespan.{stage}.complete"})


@pytest.fixture
def serve(start, tmp_path, monkeypatch):
    """Runs a coroutine function on a client, and returns its result and the log's lines."""
    from flipmark.vllm import Audit

    monkeypatch.setattr("flipmark.vllm._auditor.SECONDS_BETWEEN_KEY_READS", 0.01)

    @asynccontextmanager
    async def running(client):
        client.app, told, said = Audit(vllms_app), asyncio.Queue(), asyncio.Queue()
        scope = {"type": "lifespan", "app": SimpleNamespace(state=SimpleNamespace())}
        scope["app"].state.engine_client = client
        life = asyncio.create_task(client.app(scope, told.get, said.put))
        await told.put({"type": "lifespan.startup"})
        assert await said.get() == {"type": "lifespan.startup.complete"}
        yield
        await told.put({"type": "lifespan.shutdown"})
        await life

    def run(use, **variables):
        log, config = tmp_path / "audit.jsonl", {"parallel_config": EXTENDED}
        client = Client(start(KEY, config, toy_tokenizer(), LOG=log, **variables))

        async def main():
            async with running(client):
                return await use(client)

        result = asyncio.run(main())
        lines = [json.loads(line) for line in log.read_text().splitlines()]
        assert len({line["request"] for line in lines}) == len(lines)
        return result, {line["request"]: line for line in lines}

    return run


def test_every_response_has_one_line_and_is_counted(serve, vllm):
    async def use(client):
        answers = await last_of(client.ask("two", n=2, prompt=[9]))
        await last_of(client.ask("greedy", temperature=0))
        with pytest.raises(vllm.Refusal):
            await last_of(client.ask("opts out", extra_args={"flipmark": "off"}))
        stream = client.ask("hangs up", prompt=[8])
        await anext(stream), await anext(stream), await stream.aclose()
        await asyncio.sleep(0.01)
        page = asyncio.Queue()
        await client.app({"type": "http", "path": "/metrics", "headers": []}, None, page.put)
        return answers, [page.get_nowait() for _ in range(2)][1]["body"].decode()

    (answers, metrics), lines = serve(use)
    assert {name: (line["result"], line["finish"]) for name, line in lines.items()} == {
        "two/0": ("detectable", "length"),
        "two/1": ("detectable", "length"),
        "greedy": ("unmarked", "length"),
        "opts out": ("refused", "error"),
        "hangs up": ("unmarked", "abort"),
    }
    for index, answer in enumerate(answers):
        receipt = lines[f"two/{index}"]["receipt"]
        visible = [token for token in answer if token >= len(CONTROLS)]
        assert receipt["log10_p"] == pytest.approx(detect(KEY, visible).log10_p, abs=0.01)
        assert receipt["marked"] > 40
    assert lines["greedy"]["letters"] and lines["greedy"]["reason"] == "greedy decoding"
    assert metrics.startswith("vllm:up 1\n") and 'result="refused"' in metrics


def test_a_line_leaves_out_hidden_reasoning_and_adds_the_cost_of_ensure(serve):
    async def use(client):
        model = client.engine.model

        def reasoner(tokens):
            logits = model(tokens)
            logits[[0, 1, 2, THINK]] = -99
            logits[END_OF_THOUGHT] = 99 if len(tokens) == 30 else -99
            return logits

        client.engine.model = reasoner
        await last_of(client.ask("thinks", 89, [5, THINK], temperature=0))

    line = serve(use, ENSURE=60)[1]["thinks"]
    assert (line["result"], line["receipt"]["tokens"]) == ("detectable", 60)
    assert line["receipt"]["moved"] > 0 < line["receipt"]["nats_given_up"]


def test_a_response_ends_with_the_key_that_it_began_with(serve, tmp_path, caplog):
    async def replace_key(text, sign):
        (tmp_path / "my.key").write_text(text)
        async with asyncio.timeout(20):
            while sign not in caplog.text:
                await asyncio.sleep(0.01)

    async def use(client):
        begun = client.ask("begun")
        await anext(begun)
        await replace_key(NEXT_KEY.export(), f"get the key {NEXT_KEY.id}")
        answers = await last_of(client.ask("new")) + await last_of(begun)
        await replace_key("damaged", f"keeping the key {NEXT_KEY.id}")
        await replace_key(fixed_key(variants=4).export(), "FLIPMARK_PAYLOAD")
        return answers + await last_of(client.ask("kept"))

    caplog.set_level("INFO", "vllm.flipmark")
    answers, lines = serve(use)
    expected = [NEXT_KEY.id, KEY.id, NEXT_KEY.id]
    assert [lines[name]["key"] for name in ("new", "begun", "kept")] == expected
    assert [x.key for answer in answers if (x := detect([KEY, NEXT_KEY], answer))] == expected


def test_with_a_log_but_no_middleware_nothing_is_served(start, vllm, tmp_path):
    with pytest.raises(vllm.Refusal, match="the server's own"):
        start().submit(extra_args={"flipmark_ticket": "mine"})
    with pytest.raises(vllm.Refusal, match="--middleware"):
        start(config={"parallel_config": EXTENDED}, LOG=tmp_path / "log").submit()
