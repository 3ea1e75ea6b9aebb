"""The experiments. Each turns the study's answers into rows."""

import math
import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from typing import Any

from tqdm import tqdm

from .._detect import detect
from . import edits, plan
from .plugins import Plugin
from .prompts import Prompt
from .rows import Row
from .schemes import Keyed, Unmarked
from .shortcuts import remembering
from .study import Answer, Job, Study
from .writers import Drawing, Writer

_REWRITE = "Rewrite this text in different words. Keep every detail and about the same length.\n\n"
_SOFTMAX, _PERMUTE_AND_FLIP = plan.Spec("softmax"), plan.Spec("permute-and-flip")
_DECODERS = [
    (plan.Spec("beam-search"), 0.0),
    (_SOFTMAX, 0.0),
    *((plan.Spec(x, "top_k=0"), heat) for heat in (1.0, 0.8) for x in plan.UNMARKED[:2]),
    (plan.Spec("softmax", "top_k=0,top_p=0.9"), 1.0),
    (plan.Spec("softmax", "top_k=50"), 1.0),
]


def _marked(answers: list[Answer], title: str) -> Iterator[Answer]:
    yield from tqdm([each for each in answers if each.job.spec.is_marked], title, delay=2)


def _few_prompts(study: Study) -> list[Prompt]:
    """For the costliest stages."""
    return study.prompts[: 6 * max(1, len(study.prompts) // 15)]


def _prefixes(study: Study, answer: Answer, lengths: list[int], edit: str = "prefix") -> list[Row]:
    """As text, which may be read back as other tokens than were written."""
    texts = {length: study.writer.text_of(answer.tokens[:length]) for length in lengths}
    return [study.tested(answer, edit=edit, amount=x, text=text) for x, text in texts.items()]


def _as_written(study: Study, answers: list[Answer]) -> Iterator[Row]:
    for answer in answers:
        yield study.tested(answer)
        reached = [length for length in study.plan.deadlines if length <= len(answer.tokens)]
        yield from _prefixes(study, answer, reached, "deadline")


def _length(study: Study, answers: list[Answer]) -> Iterator[Row]:
    for answer in _marked(answers, "Testing prefixes"):
        yield from _prefixes(study, answer, plan.prefix_lengths(len(answer.tokens)))


def _edits(study: Study, answers: list[Answer]) -> Iterator[Row]:
    for answer in _marked(answers, "Editing"):
        chance = random.Random(answer.row["text"])
        # Enough texts to surround an answer, if each has a tenth of the words needed.
        human = edits.words_of(" ".join(chance.sample(study.human, min(len(study.human), 10))))
        for (edit, amount), text in edits.all_edits(answer.row["text"], human, chance).items():
            yield study.tested(answer, edit=edit, amount=amount, text=text)


def _attacked(attack: Plugin, text: str) -> str:
    changed = attack.code(text)
    if not isinstance(changed, str):
        raise ValueError(f"the attack {attack.name} gave {type(changed).__name__}, and not text")
    return changed


def _attacks(study: Study, answers: list[Answer]) -> Iterator[Row]:
    for attack in study.plan.attacks:
        for answer in _marked(answers, attack.name):
            text = answer.row["text"]
            changed = study.store.result(
                f"attack {attack.name}", (attack.version, text), partial(_attacked, attack, text)
            )
            yield study.tested(answer, edit=attack.name, text=changed)


def _unmarked_jobs(study: Study) -> list[Job]:
    heats = [heat for _, heat in study.plan.arms if heat] or [plan.USUAL_TEMPERATURE]
    return study.jobs([(_SOFTMAX, plan.usual(heats))])


def _false_positives(study: Study, _: list[Answer]) -> Iterator[Row]:
    """Each trial has a new key, so that trials are independent whatever the texts are."""

    def cut(text: str) -> str:
        limit = study.plan.tokens
        ids = study.writer.tokenizer.encode(text[: 20 * limit], add_special_tokens=False)
        return study.writer.text_of(ids[:limit])

    def trial(spec: plan.Spec, text: str) -> object:
        return study.decoder(spec).test(study.decoder(spec).new_key(), text)

    sources = {
        "human": [cut(text) for text in study.human[: study.plan.trials]],
        "model": [answer.row["text"] for answer in study.answers(_unmarked_jobs(study))],
    }
    for spec, _heat in tqdm(study.plan.usual_arms, "Trying unmarked text", delay=2):
        decoder, shared = study.decoder(spec), study.describe(spec) | {"marked": False}
        count = math.ceil(study.plan.trials * decoder.trial_share)
        for source, texts in sources.items():
            for number, text in enumerate(islice(cycle(texts), count)):
                inputs = study.build, study.writer.name, decoder.version, spec, number, text
                found = study.store.result(
                    f"trials {spec.name}", inputs, partial(trial, spec, text)
                )
                yield shared | found | {"source": source, "sample": number, "text": text}


def _with_model(study: Study, _: list[Answer]) -> Iterator[Row]:
    def is_race(spec: plan.Spec) -> bool:
        decoder = study.decoder(spec)
        is_plain = isinstance(decoder, Keyed) and not decoder.example.seed_bits
        return is_plain and spec.scheme in ("pf", "gumbel") and "ensure" not in spec.options

    def curve(answer: Answer, texts: list[str], prompt: list[int] | None) -> list[float]:
        decoder: Any = study.decoder(answer.job.spec)
        key, model = decoder.open(answer.key), remembering(study.writer.network)
        return [detect(key, x, model=model, prompt=prompt).log10_p for x in texts[::-1]][::-1]

    arms = [arm for arm in study.plan.usual_arms if is_race(arm[0])]
    for answer in _marked(study.answers(study.jobs(arms)), "Testing with the model"):
        count = len(answer.tokens)
        rows = _prefixes(study, answer, [*plan.prefix_lengths(count), count])
        texts = [row["text"] for row in rows]
        prompts = {"log10_p_model": None, "log10_p_model_prompt": study.ids_of(answer.job.prompt)}
        for column, prompt in prompts.items():
            inputs = study.build, study.writer.name, answer.key, texts, prompt
            found = study.store.result("with model", inputs, partial(curve, answer, texts, prompt))
            rows = [row | {column: log10_p} for row, log10_p in zip(rows, found, strict=True)]
        yield from rows


def _paraphrase(study: Study, _: list[Answer]) -> Iterator[Row]:
    """By the judge, or else by the writer, with no mark. It needs a chat template."""
    model = study.judge or study.writer
    if not model.tokenizer.chat_template:
        return
    answers = study.answers(study.jobs(study.plan.usual_arms, _few_prompts(study)))
    asked = [model.encode_prompt(Prompt(_REWRITE + x.row["text"], True)) for x in answers]
    limit = min(study.plan.tokens, model.positions - max(map(len, asked), default=0))
    decoder = Unmarked(_SOFTMAX, model, study.plan.top_k)
    missing = [x for x in asked if study.store.get("paraphrases", (model.name, limit, x)) is None]
    work = [(ids, decoder.new_writer("", plan.USUAL_TEMPERATURE, ids)) for ids in missing]
    for done in tqdm(model.write(work, limit), "Paraphrasing", len(work), disable=not work):
        ids, writer = work[done]
        study.store.put("paraphrases", (model.name, limit, ids), model.text_of(writer.tokens))
    for answer, ids in zip(answers, asked, strict=True):
        text = study.store.get("paraphrases", (model.name, limit, ids))
        yield study.tested(answer, edit="paraphrased", text=text)


def _long(study: Study, _: list[Answer]) -> Iterator[Row]:
    """Seeded marks need more tokens than the other answers have. Each goes on until it is found."""

    def is_seeded(spec: plan.Spec) -> bool:
        decoder = study.decoder(spec)
        return isinstance(decoder, Keyed) and decoder.example.seed_bits > 0

    def new_writer(job: Job) -> Writer:
        decoder, key = study.decoder(job.spec), study.key(job)

        def is_found(tokens: list[int]) -> bool:
            log10_p = decoder.test(key, study.writer.text_of(tokens))["log10_p"]
            return log10_p <= math.log10(plan.ALPHAS[-1])

        draw = decoder.new_draw(key, job.temperature, study.ids_of(job.prompt))
        return Drawing(draw, study.writer.ends, is_found)

    # A document can run on for long, whereas a chat answer has to be forced past its end.
    prompts = sorted(study.prompts, key=study.writer.is_chat)[: len(_few_prompts(study))]
    limit = min(10 * study.plan.tokens, *map(study.room_after, prompts))
    jobs = study.jobs([arm for arm in study.plan.usual_arms if is_seeded(arm[0])], prompts)
    for answer in study.write(jobs, "Writing at length", new_writer, limit, may_end=False):
        count = len(answer.tokens)
        yield from _prefixes(study, answer, [*plan.prefix_lengths(count), count])


def _keyless(study: Study, _: list[Answer]) -> Iterator[Row]:
    """Many answers to the first prompt under one key, and by each rule with none."""
    arms, first = study.plan.usual_arms, study.prompts[:1]
    count = min(max(2 * len(study.prompts), 24), 200)
    rules = [(_PERMUTE_AND_FLIP if x.scheme == "pf" else _SOFTMAX, heat) for x, heat in arms]
    jobs = study.jobs(dict.fromkeys([*arms, *rules]), first, count)
    yield from map(study.tested, study.answers(jobs, "Repeating"))


def _decoders(study: Study, _: list[Answer]) -> Iterator[Row]:
    """Whatever samples answers twice, so that its diversity can be told."""
    arms = [*_DECODERS, *(arm for arm in study.plan.usual_arms if arm[0].name in ("pf", "gumbel"))]
    jobs = [job for job in study.jobs(arms, samples=2) if job.temperature or not job.sample]
    answers = study.answers(jobs, "Decoding")
    study.add_judgement([answer for answer in answers if not answer.job.sample])
    yield from map(study.tested, answers)


_STAGES: dict[str, Callable[[Study, list[Answer]], Iterator[Row]]] = {
    "answers": _as_written,
    "length": _length,
    "edits": _edits,
    "attacks": _attacks,
    "false-positives": _false_positives,
    "model": _with_model,
    "paraphrase": _paraphrase,
    "long": _long,
    "keyless": _keyless,
    "decoders": _decoders,
}


def run_stages(study: Study) -> list[Row]:
    for attack in study.plan.attacks:
        _attacked(attack, study.human[0][:500])  # So that a broken one fails before any writing.
    jobs = study.jobs(study.plan.arms)
    # Unmarked answers are cheapest in the same batches, where their prompts are read anyway.
    others = _unmarked_jobs(study) if "false-positives" in study.plan.stages else []
    answers = study.answers(jobs + others)[: len(jobs)]
    study.add_judgement(answers)
    chosen = [name for name in _STAGES if name in ("answers", "attacks", *study.plan.stages)]
    return [row | {"stage": name} for name in chosen for row in _STAGES[name](study, answers)]
