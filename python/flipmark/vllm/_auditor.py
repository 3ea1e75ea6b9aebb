"""In the API server, which alone knows a request's id and end: its key, and its line in the log.

Every route of vLLM's server writes through its engine client's `generate`, so that is followed.
"""

import asyncio
import mmap
import os
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from copy import copy
from dataclasses import dataclass, field
from itertools import count
from secrets import token_hex
from typing import Any

from .._core import AUDIT_COUNTERS_SIZE, AuditTrail
from .._key import Key, handle_of
from ._policy import AUDIT_FLAGS, TICKET, is_constrained, operators_policy, settings_of
from ._processor import logger

SECONDS_BETWEEN_REPORTS = 0.2  # Each holds up the engine's next step a little.
SECONDS_BETWEEN_KEY_READS = 2.0


@dataclass
class _Choice:
    tokens: list[int] = field(default_factory=list)
    finish: str = "abort"
    stop: str = ""  # A stop string, which the tokens spell but the reader does not get.


@dataclass
class _Request:
    key: Key
    name: str
    fields: dict[str, Any]
    choices: list[_Choice]


class Auditor:
    def __init__(self, engine: Any, model: str) -> None:
        self._engine, self._model, self._policy = engine, model, operators_policy()
        self.trail = AuditTrail(self._policy.log_path, _shared_counters())
        self._key, self._complaint = self._policy.first_key, ""
        self._tickets = map(f"{token_hex(8)}-{{}}".format, count())
        self._ended: dict[str, _Request] = {}
        self._has_ended, self.key_may_have_changed = asyncio.Event(), asyncio.Event()

    async def start(self) -> None:
        try:
            await self._adopt(self._key)
        except Exception as error:  # vLLM raises a plain one for a method that a worker lacks.
            flags = f"--logits-processors flipmark.vllm:Watermark {AUDIT_FLAGS}"
            raise ValueError(f"give vllm serve {flags} ({error})") from None
        self._generate, self._engine.generate = self._engine.generate, self._generate_and_log
        self._policy.is_audited = True
        self._tasks = [asyncio.create_task(job) for job in (self._log(), self._watch_key())]

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._log_ended(), 2)
        self._record(list(self._ended), [])
        self.trail.close()

    async def _ask_workers(self, method: str, argument: object) -> list[Any]:
        """The engine client's collective_rpc would give only the first replica's answers."""
        ask = self._engine.engine_core.call_utility_all_async
        replicas = await ask("collective_rpc", method, None, (argument,), None)
        return [answer for workers in replicas for answer in workers if answer is not None]

    async def _adopt(self, key: Key) -> None:
        """No request names a key until every worker has it."""
        objections = await self._ask_workers("flipmark_adopt", key.id)
        if not objections or any(objections):
            raise ValueError(max(objections, default="no worker has flipmark's processor"))
        self._key = self._policy.keys[key.id] = key

    async def _watch_key(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.key_may_have_changed.wait(), SECONDS_BETWEEN_KEY_READS)
            self.key_may_have_changed.clear()
            complaint = ""
            try:
                key = await asyncio.to_thread(self._policy.read_key)
                if key.id != self._key.id:
                    await self._adopt(key)
                    logger.info("flipmark: new responses get the key %s", key.id)
            except Exception as error:
                complaint = f"keeping the key {self._key.id}: {error}"
                if complaint != self._complaint:
                    logger.error("flipmark: %s", complaint)
            self._complaint = complaint

    async def _generate_and_log(
        self, prompt: Any, sampling_params: Any, request_id: str, **options: Any
    ) -> AsyncGenerator[Any, None]:
        params, ticket = copy(sampling_params), f"{self._key.id} {next(self._tickets)}"
        params.extra_args = {**(params.extra_args or {}), TICKET: ticket}
        request = self._describe(params, request_id, options.get("lora_request"))
        has_output = False
        try:
            async with aclosing(self._generate(prompt, params, request_id, **options)) as outputs:
                async for output in outputs:
                    has_output = True
                    for part in output.outputs:
                        _extend(request.choices[part.index], part, params)
                    yield output
        except Exception:
            for choice in request.choices:
                choice.finish = "error" if choice.finish == "abort" else choice.finish
            if not has_output:
                self._note_refusal(request, params)
            raise
        finally:
            self._ended[ticket] = request
            self._has_ended.set()

    def _describe(self, params: Any, name: str, adapter: Any) -> _Request:
        fields = settings_of(params) | {
            "model": self._model if adapter is None else adapter.lora_name,
            "ensure": self._policy.ensure,
            "constrained": is_constrained(params),
        }
        with suppress(ValueError):
            if (payload := self._policy.payload_for(params)) is not None:
                fields["payload"] = payload if payload < self._key.variants else None
        return _Request(self._key, name, fields, [_Choice() for _ in range(params.n)])

    def _note_refusal(self, request: _Request, params: Any) -> None:
        try:
            self._policy.check(params)
        except ValueError as error:
            request.fields |= {"refused": True, "reason": str(error)}

    async def _log(self) -> None:
        while await self._has_ended.wait():
            self._has_ended.clear()
            await self._log_ended()
            await asyncio.sleep(SECONDS_BETWEEN_REPORTS)

    async def _log_ended(self) -> None:
        ended = {ticket: [x.tokens for x in y.choices] for ticket, y in self._ended.items()}
        reports = []
        try:
            reports = await self._ask_workers("flipmark_report", ended) if ended else []
        except Exception as error:  # The engine may have died.
            logger.error("flipmark: %d requests are logged with no receipt: %r", len(ended), error)
        self._record(list(ended), reports)

    def _record(self, tickets: list[str], reports: list[dict[str, Any]]) -> None:
        for ticket in tickets:
            request = self._ended.pop(ticket)
            report = next((x[ticket] for x in reports if x[ticket]), None)
            for index, choice in enumerate(request.choices):
                fields = report[index] if report else _without_receipt(choice)
                if choice.stop and choice.stop.encode() in fields.get("text", b""):
                    fields["text"] = fields["text"].rpartition(choice.stop.encode())[0]
                name = request.name if len(request.choices) == 1 else f"{request.name}/{index}"
                fields |= request.fields | {"request": name, "finish": choice.finish}
                self.trail.record(handle_of(request.key), **fields)


def _without_receipt(choice: _Choice) -> dict[str, Any]:
    reason = "the engine gave no receipt" if choice.tokens else "nothing was written"
    return {"tokens": len(choice.tokens), "reason": reason}


def _extend(choice: _Choice, part: Any, params: Any) -> None:
    known = 0 if params.output_kind.name == "DELTA" else len(choice.tokens)
    choice.tokens += part.token_ids[known:]
    choice.finish = part.finish_reason or choice.finish
    if isinstance(part.stop_reason, str) and not params.include_stop_str_in_output:
        choice.stop = part.stop_reason


def _shared_counters() -> mmap.mmap | None:
    """With several API servers, a scrape reaches any one. vLLM then makes this folder for them."""
    if not (folder := os.environ.get("PROMETHEUS_MULTIPROC_DIR")):
        return None
    with open(os.path.join(folder, "flipmark.counters"), "a+b") as file:
        file.truncate(AUDIT_COUNTERS_SIZE)
        return mmap.mmap(file.fileno(), AUDIT_COUNTERS_SIZE)
