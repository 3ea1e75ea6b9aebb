"""Word keys, ensure, prompts and receipts on CUDA logits, against the same on the host."""

import copy
import random

import pytest
import torch
from emulation import EmulatedModule
from fixed_secrets import signing_key_text
from flipmark import Key, Memory, Sampler, Vocabulary, choose_batch, sample_batch
from flipmark._cuda import shortlists
from flipmark.transformers import watermark
from seeded_inputs import fixed_key
from test_gpu_draws import ROUNDS, random_row
from test_transformers import tiny_model
from toy_tokenizer import toy_tokenizer
from transformers import set_seed

KEY, WORDS = fixed_key(context=2), fixed_key(words=True)
KEYS = [WORDS, WORDS, fixed_key(1, words=True, scheme="gumbel"), KEY, fixed_key(scheme="unigram")]
START, THINK, END_OF_THOUGHT, ASSISTANT = range(4)
SPELLINGS = [b"<|im_start|>", b"<think>", b"</think>", b"assistant\n"] + [
    b" " * (i % 5 > 0) + bytes(random.Random(i).choices(b"abdeikmost", k=3)) for i in range(2996)
]
VOCABULARY = Vocabulary(SPELLINGS, [START], "<think></think>")


@pytest.fixture
def copied(monkeypatch):
    """The rows that went whole to the host."""
    rows, copy_rows = [], shortlists.copy_rows
    monkeypatch.setattr(shortlists, "copy_rows", lambda x, r: rows.extend(r) or copy_rows(x, r))
    return rows


def host_sampler(choice):
    key = choice.choice(KEYS)
    ensure = 0 if key.biases_logits else choice.choice([0, 20])
    settings = {
        "temperature": choice.choice([1, 1, 0.7, 0.2] + [0] * bool(ensure)),
        "top_k": choice.choice([0, 0, 0, 40, 128, 300] + [1] * bool(ensure)),
        "top_p": choice.choice([1, 1, 0.97, 0.8, 0.3]),
        "min_p": choice.choice([0, 0, 0, 0.02, 1e-4]),
        "warm_up_bits": choice.choice([0, 8]),
        "seed": choice.getrandbits(64),
    }
    return Sampler(key, vocabulary=VOCABULARY, ensure=ensure, gpu_tokens=0, **settings)


def long_tailed_row(choice):
    """Never flat, yet often won from beyond the likeliest 128."""
    noise = torch.Generator().manual_seed(choice.getrandbits(32))
    row = torch.randn(len(SPELLINGS), generator=noise).clamp(max=2) * 0.3
    row[4:12] += choice.choice([4, 4, 6]) + torch.randn(8, generator=noise).abs()
    return row.index_fill(0, torch.arange(4), -torch.inf)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_shortlists_give_the_hosts_tokens_and_copy_no_row(gpu, dtype, copied):
    choice, beyond = random.Random(str(dtype)), 0
    for _ in range(ROUNDS):
        on_cpu = [host_sampler(choice) for _ in range(10)]
        on_gpu = [sampler.clone() for sampler in on_cpu]
        for step in range(22):
            logits = torch.stack([long_tailed_row(choice) for _ in on_cpu]).to(dtype)
            launches, tokens = EmulatedModule.launches, sample_batch(on_cpu, logits)
            assert sample_batch(on_gpu, gpu.put(logits)).tolist() == tokens
            if step == 0:
                copied.clear()  # By the check at first use.
            else:
                assert EmulatedModule.launches <= launches + 1
            beyond += ((logits > logits[range(10), tokens][:, None]).sum(1) > 128).sum()
            if step % 7 == 6:
                for sampler in on_cpu + on_gpu:
                    sampler.rollback(2)
        assert [(s.receipt(), s.text()) for s in on_gpu] == [
            (s.receipt(), s.text()) for s in on_cpu
        ]
        assert any(s.receipt().moved for s in on_gpu)
    assert beyond > 3 and not copied


def test_a_signing_key_sends_the_hosts_bits(gpu):
    choice, key = random.Random(1), Key.parse(signing_key_text(bytes(range(32))))
    on_cpu = Sampler(key, vocabulary=VOCABULARY, seed=1, top_k=40, gpu_tokens=0)
    on_gpu = on_cpu.clone()
    for _ in range(120):
        row = long_tailed_row(choice)
        assert int(on_gpu.sample(gpu.put(row))) == on_cpu.sample(row)
    assert on_gpu.receipt().signature_sent == on_cpu.receipt().signature_sent > 0


@pytest.mark.parametrize("width", [1, 128, 129, 3000])
def test_flat_rows_ties_masks_and_second_asks(gpu, width):
    choice = random.Random(width)
    for _ in range(ROUNDS):
        on_cpu = [host_sampler(choice) for _ in range(8)]
        on_gpu = [sampler.clone() for sampler in on_cpu]
        for draw in [sample_batch] * 5 + [choose_batch, sample_batch, sample_batch]:
            logits = torch.stack([random_row(choice, width) for _ in on_cpu])
            assert draw(on_gpu, gpu.put(logits)).tolist() == draw(on_cpu, logits)
        assert [s.receipt() for s in on_gpu] == [s.receipt() for s in on_cpu]


def test_a_bad_row_is_named_and_nothing_is_accepted(gpu):
    samplers, logits = [Sampler(WORDS, vocabulary=VOCABULARY) for _ in range(2)], torch.zeros(2, 9)
    logits[1, 3] = torch.nan
    with pytest.raises(ValueError, match="row 1: .*NaN"):
        sample_batch(samplers, gpu.put(logits))
    assert [sampler.position for sampler in samplers] == [0, 0]


def test_the_kernel_carries_a_turn_on_and_hides_what_a_reader_never_gets(gpu):
    choice, on_cpu = random.Random(0), Sampler(KEY, vocabulary=VOCABULARY, seed=1)
    on_gpu = on_cpu.clone()
    for forced in ([], [THINK, END_OF_THOUGHT]):
        prompt = [START, ASSISTANT, *range(21, 35)][: 2 if forced else None]
        assert on_gpu.read_prompt(prompt) == on_cpu.read_prompt(prompt) == len(prompt) - 2
        for token in [*forced, START]:
            for step in range(1 if token == THINK else 6):
                logits = long_tailed_row(choice)
                logits[token] = 99 if token == THINK or step == 5 else -torch.inf
                assert on_gpu.sample(gpu.put(logits)) == on_cpu.sample(logits)
        assert on_gpu._twin and (on_gpu.receipt(), on_gpu.text()) == (
            on_cpu.receipt(),
            on_cpu.text(),
        )
        assert 0 < on_gpu.receipt().marked <= on_gpu.receipt().tokens == (5 if forced else 19)
        with pytest.raises(ValueError, match="cannot roll back"):
            on_gpu.rollback(20)
        on_cpu.reset(), on_gpu.reset()


def test_a_memory_hears_of_a_response_that_nobody_reads(gpu):
    memory, choice = Memory(), random.Random(0)
    first = Sampler(KEY, memory=memory, seed=1)
    tokens = [int(first.sample(gpu.put(long_tailed_row(choice)))) for _ in range(15)]
    assert Sampler(KEY, memory=memory).read_prompt([9, *tokens]) == 15


CALLS = {
    "tokens": (KEY, 0, {"top_p": 0.9}),
    "tokens, drafts": (KEY, 0, {"assistant_model": 1}),
    "words": (WORDS, 0, {"top_p": 0.9, "top_k": 0}),
    "words, drafts": (WORDS, 20, {"assistant_model": 1}),
    "greedy": (KEY, 20, {"do_sample": False}),
    "other warpers": (WORDS, 20, {"typical_p": 0.9, "temperature": 0.2}),
}


@pytest.mark.parametrize("name", CALLS)
def test_transformers_writes_the_same_answer_in_short_calls(gpu, name, monkeypatch):
    key, ensure, options = CALLS[name]
    model, outcomes = tiny_model(0).to(gpu.device), []
    options = {"do_sample": True, "max_new_tokens": 6, **options}
    if "assistant_model" in options:
        options["assistant_model"] = copy.deepcopy(model)
        options["assistant_model"].lm_head.weight.data[::2] *= 0.9
    for switch in ("on", "off"):
        monkeypatch.setenv("FLIPMARK_CUDA", switch)
        monkeypatch.setattr("flipmark._mark.RECENT_RESPONSES", Memory())
        prompts = [[5, 6, 7], [8, 9, 4]][: 1 if "assistant_model" in options else 2]
        ids, launches = torch.tensor(prompts, device=gpu.device), EmulatedModule.launches
        set_seed(0)
        with watermark(model, key, tokenizer=toy_tokenizer(), ensure=ensure) as mark:
            for _ in range(3):
                ids = model.generate(ids, attention_mask=torch.ones_like(ids), **options)
        assert (EmulatedModule.launches > launches) == (switch == "on" and gpu.device.type == "cpu")
        outcomes.append((ids.tolist(), mark.receipts))
    assert outcomes[0] == outcomes[1]
    assert mark.receipts[0].tokens > 12
