"""The models, prompts, keys and stored answers that every stage shares."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy
from tqdm import tqdm

from .. import _core
from . import ngrams
from .model import Model
from .plan import Arm, Plan, Spec
from .prompts import Prompt
from .rows import Row
from .schemes import Decoder, decoder_of
from .store import Store, digest_of
from .writers import Writer

_REVISION = 2  # Raise it when answers are written in another way, so that they are made again.


class Job(NamedTuple):
    spec: Spec
    temperature: float
    prompt: Prompt
    sample: int = 0  # Counts the answers to one prompt under one key.


@dataclass(frozen=True)
class Answer:
    job: Job
    key: str
    tokens: list[int]
    row: Row


class Study:
    def __init__(
        self,
        plan: Plan,
        writer: Model,
        judge: Model | None,
        prompts: list[Prompt],
        human: list[str],
        folder: Path,
    ) -> None:
        self.plan, self.writer, self.judge = plan, writer, judge
        self.prompts, self.human = prompts, human
        self.store = Store(folder.resolve() / "work")
        self.build = digest_of(Path(_core.__file__).read_bytes())
        self.decoder = cache(self._new_decoder)
        self.ids_of = cache(writer.encode_prompt)
        self._check()

    def _new_decoder(self, spec: Spec) -> Decoder:
        return decoder_of(spec, self.writer, self.plan.top_k)

    def _check(self) -> None:
        """Whatever can be refused is refused before any work."""
        judge, writer, tokens = self.judge, self.writer, self.plan.tokens
        if judge and judge.tokenizer.get_vocab() != writer.tokenizer.get_vocab():
            raise ValueError(
                f"{judge.name} has another tokenizer than {writer.name}: "
                "choose a --judge from the same family"
            )
        for prompt in self.prompts:
            if (room := self.room_after(prompt)) < tokens:
                raise ValueError(
                    f"the prompt {prompt.text[:40]!r}... leaves the model room for {max(room, 0)} "
                    f"tokens, not {tokens}: shorten it, or lower --tokens"
                )
        if max(self.plan.deadlines, default=0) > tokens:
            raise ValueError(
                f"no answer could reach ensure={self.plan.deadlines[-1]}: raise --tokens"
            )
        row = numpy.linspace(-9, -5, writer.vocabulary, dtype=numpy.float32)[::-1].copy()
        for spec, temperature in self.plan.arms:
            try:
                decoder = self.decoder(spec)
                key = decoder.new_key()
                decoder.new_writer(key, temperature, self.ids_of(self.prompts[0])).step([row])
                decoder.test(key, self.prompts[0].text)
            except (ValueError, TypeError, OverflowError) as error:
                raise ValueError(f"{spec.name} at temperature {temperature:g}: {error}") from error

    def room_after(self, prompt: Prompt) -> int:
        positions = min(model.positions for model in (self.writer, self.judge) if model)
        return positions - len(self.ids_of(prompt))

    def jobs(
        self, arms: Iterable[Arm], prompts: Sequence[Prompt] = (), samples: int = 1
    ) -> list[Job]:
        asked = [(prompt, x) for prompt in prompts or self.prompts for x in range(samples)]
        return [Job(*arm, *each) for arm in arms for each in asked]

    def key_file(self, job: Job) -> Path | None:
        """Each prompt has keys of its own, so that no figure hangs on one key's luck."""
        decoder = self.decoder(job.spec)
        inputs = self.writer.name, decoder.key_settings, job.prompt
        return self.store.key_file(inputs, decoder.new_key) if job.spec.is_marked else None

    def key(self, job: Job) -> str:
        path = self.key_file(job)
        return path.read_text(encoding="utf-8") if path else ""

    def _inputs(self, job: Job) -> object:
        # With the key among them, an answer is written again if its key has been lost.
        shared = _REVISION, self.writer.name, self.plan.top_k, self.decoder(job.spec).version
        return shared, job, self.key(job)

    def answers(self, jobs: Sequence[Job], title: str = "Writing") -> list[Answer]:
        """Writes those that no earlier run has."""

        def new_writer(job: Job) -> Writer:
            prompt = self.ids_of(job.prompt)
            return self.decoder(job.spec).new_writer(self.key(job), job.temperature, prompt)

        return self.write(jobs, title, new_writer, self.plan.tokens, may_end=True)

    def write(
        self, jobs: Sequence[Job], title: str, new_writer: Any, limit: int, may_end: bool
    ) -> list[Answer]:
        places = {x: (f"answers {x.spec.name}", (self._inputs(x), limit, may_end)) for x in jobs}
        missing = [job for job, place in places.items() if self.store.get(*place) is None]
        work = [(self.ids_of(job.prompt), new_writer(job)) for job in missing]
        finished = self.writer.write(work, limit, may_end)
        for done in tqdm(finished, title, len(work), disable=not work):
            writer = work[done][1]
            figures = writer.surprisal, writer.nats_given_up, statistics.median(writer.seconds)
            self.store.put(*places[missing[done]], [writer.tokens, *figures])
        return [self._answer(job, limit, *self.store.get(*places[job])) for job in jobs]

    def describe(self, spec: Spec) -> Row:
        return {
            "model": self.writer.name,
            "name": spec.name,
            "scheme": spec.scheme,
            "settings": spec.settings,
            "marked": spec.is_marked,
            **self.decoder(spec).facts(),
        }

    def _answer(
        self,
        job: Job,
        limit: int,
        tokens: list[int],
        surprisal: float,
        given_up: float,
        seconds: float,
    ) -> Answer:
        path = self.key_file(job)
        row = {
            **self.describe(job.spec),
            "temperature": job.temperature,
            "prompt": job.prompt.text,
            "chat": self.writer.is_chat(job.prompt),
            "sample": job.sample,
            "key_file": path and str(path),
            "edit": "none",
            "text": self.writer.text_of(tokens),
            "tokens": len(tokens),
            "token_limit": limit,
            "perplexity": math.exp(surprisal / len(tokens)) if tokens else None,
            "nats_given_up": given_up / len(tokens) if tokens else None,
            "repetition": ngrams.repetition(tokens),
            "draw_microseconds": 1e6 * seconds,
        }
        return Answer(job, self.key(job), tokens, row)

    def add_judgement(self, answers: Sequence[Answer]) -> None:
        """Puts the judge's perplexity in each answer's row."""
        if not self.judge:
            return
        shelf = f"judged {self.judge.name}"

        def inputs(answer: Answer) -> object:
            return self.judge and self.judge.name, self.ids_of(answer.job.prompt), answer.tokens

        missing: dict[Prompt, list[Answer]] = {}
        for answer in answers:
            if self.store.get(shelf, inputs(answer)) is None:
                missing.setdefault(answer.job.prompt, []).append(answer)
        for prompt, group in tqdm(missing.items(), "Judging", disable=not missing):
            found = self.judge.surprisals(self.ids_of(prompt), [each.tokens for each in group])
            for answer, surprisal in zip(group, found, strict=True):
                self.store.put(shelf, inputs(answer), surprisal)
        for answer in answers:
            surprisal, count = self.store.get(shelf, inputs(answer)), len(answer.tokens)
            answer.row["judge"] = self.judge.name
            answer.row["judge_perplexity"] = math.exp(surprisal / count) if count else None

    def tested(self, answer: Answer, **changes: Any) -> Row:
        """The answer's row with these changes, and with the p-values of its text."""
        row, spec = answer.row | changes, answer.job.spec
        if not spec.is_marked:
            return row
        decoder, text = self.decoder(spec), row["text"]
        inputs = self.build, decoder.version, spec, answer.key, text
        return row | dict(
            self.store.result(f"tests {spec.name}", inputs, lambda: decoder.test(answer.key, text))
        )
