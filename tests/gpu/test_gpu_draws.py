"""The kernel against the CPU core, token for token. FLIPMARK_GPU_ROUNDS=20 tries many more."""

import os
import random

import pytest
import torch
from flipmark import Sampler, choose_batch, sample_batch
from flipmark._cuda.layout import LOGIT_TYPES
from seeded_inputs import fixed_key

ROUNDS = int(os.environ.get("FLIPMARK_GPU_ROUNDS", 1))
KEYS = [
    None,
    fixed_key(context=1),
    fixed_key(1, context=2, variants=9),
    fixed_key(2, scheme="gumbel", context=1),
    fixed_key(3, scheme="green-red", variants=9),
    fixed_key(4, scheme="unigram", gamma=0.5, delta=1.3),
]


def random_sampler(choice):
    key = choice.choice(KEYS)
    may_be_greedy = key is None or key.biases_logits
    settings = {
        "temperature": choice.choice([1, 1, 0.7, 0.05, 3, 1e-9, 1e9] + [0] * may_be_greedy),
        "top_k": choice.choice([0, 0, 0, 2, 40, 256, 257, 3000] + [1] * may_be_greedy),
        "top_p": choice.choice([1, 1, 1, 0.9, 0.5, 0.999, 1e-6] + [0] * may_be_greedy),
        "min_p": choice.choice([0, 0, 0, 0.05, 1e-5, 0.9]),
        "warm_up_bits": choice.choice([0, 0, 8, 20]),
        "seed": choice.getrandbits(64),
        "payload": choice.randrange(9) if key and key.variants > 1 else None,
        "rule": None if key else choice.choice([None, "pf", "softmax"]),
    }
    return Sampler(key, gpu_tokens=64, **settings)


def random_row(choice, width):
    noise = torch.Generator().manual_seed(choice.getrandbits(32))
    normal = torch.randn(width, generator=noise)
    row = choice.choice(
        [
            lambda: normal * 4,
            lambda: normal * 0.01,
            lambda: normal * 0,
            lambda: (normal * 2).round(),
            lambda: normal * 3e-6,  # Subnormal in float16.
            lambda: normal * 1e3 - 4e4,
            lambda: -1.5 * torch.log1p(torch.randperm(width, generator=noise).float()),
            lambda: normal.index_add(0, torch.tensor([0, width - 1]), torch.tensor([12.0, 12.0])),
        ]
    )()
    masked = torch.rand(width, generator=noise) < choice.choice([0, 0, 0.5, 0.999])
    masked[choice.randrange(width)] = False
    return row.masked_fill(masked, -torch.inf)


@pytest.mark.parametrize("dtype", LOGIT_TYPES, ids=str)
@pytest.mark.parametrize("width", [1, 7, 256, 1000, 5003, 151_936])
def test_tokens_and_receipts_are_the_cpus(gpu, dtype, width):
    choice = random.Random(f"{dtype} {width}")
    rows, steps = {1: (2, 3), 151_936: (6, 3)}.get(width, (10, 8))
    for _ in range(ROUNDS):
        on_cpu = [random_sampler(choice) for _ in range(rows)]
        on_gpu = [sampler.clone() for sampler in on_cpu]
        for _ in range(steps):
            logits = torch.stack([random_row(choice, width) for _ in range(rows)]).to(dtype)
            assert sample_batch(on_gpu, gpu.put(logits)).tolist() == sample_batch(on_cpu, logits)
        assert all(sampler._twin for sampler in on_gpu)
        assert [s.receipt() for s in on_gpu] == [s.receipt() for s in on_cpu]


@pytest.mark.parametrize("blocks", [1, 18, 256])
def test_rows_are_the_same_however_many_blocks_share_them(gpu, blocks, monkeypatch):
    monkeypatch.setattr("flipmark._cuda.driver.MOST_SHARING_BLOCKS", blocks)
    choice = random.Random(0)
    on_cpu = [random_sampler(choice) for _ in range(6)]
    on_gpu, listed = ([sampler.clone() for sampler in on_cpu] for _ in range(2))
    for sampler in listed:
        sampler._gpu_tokens = 0
    for _ in range(2):
        logits = torch.stack([random_row(choice, 33_001) for _ in on_cpu])
        tokens = sample_batch(on_cpu, logits)
        assert sample_batch(on_gpu, gpu.put(logits)).tolist() == tokens
        assert sample_batch(listed, gpu.put(logits)).tolist() == tokens
    logits[:, -1] = torch.nan
    assert sample_batch(on_gpu, gpu.put(logits)).tolist() == [-1] * 6


def test_top_p_within_rounding_of_an_edge(gpu):
    logits = torch.tensor([3.0, 2, 1, 0])
    edge = logits.double().softmax(0)[0].item()
    for top_p, tokens in [(edge - 1e-9, {0}), (edge + 1e-9, {0, 1})]:
        samplers = [Sampler(None, top_p=top_p, seed=seed, gpu_tokens=1) for seed in range(20)]
        assert set(choose_batch(samplers, gpu.put(logits.repeat(20, 1))).tolist()) == tokens


def test_rows_of_any_stride_and_the_widest_values(gpu):
    logits = torch.randn(3, 2000, generator=torch.Generator().manual_seed(0))
    logits[1, 4], logits[1, 8], logits[2] = 3e38, -3e38, -3.4e38
    views = [
        lambda x: x[:, ::2],
        lambda x: x[:, 1:],
        lambda x: x.T[:3],
        lambda x: x[0].expand(3, -1),
    ]
    for view in views:
        on_cpu = [Sampler(KEYS[5], top_p=0.9, seed=seed, gpu_tokens=1) for seed in range(3)]
        on_gpu = [sampler.clone() for sampler in on_cpu]
        expected = choose_batch(on_cpu, view(logits))
        assert choose_batch(on_gpu, view(gpu.put(logits))).tolist() == expected


def test_more_groups_than_threads_can_hash_at_once(gpu):
    logits = torch.randn(2**20 + 300, generator=torch.Generator().manual_seed(0))
    logits[: 2**20] -= 30
    sampler = Sampler(KEYS[1], seed=1, top_k=100)
    assert sampler.clone().choose(gpu.put(logits)) == sampler.choose(logits) >= 2**20


@pytest.mark.parametrize("context", [1, 4, 14])
def test_a_context_is_remembered_from_long_ago(gpu, context):
    logits = torch.zeros(300)
    on_cpu = Sampler(fixed_key(context=context), seed=3, warm_up_bits=0)
    on_gpu = on_cpu.clone()
    on_gpu.choose(gpu.put(logits))
    for token in range(1000, 2200):
        on_cpu.accept(token), on_gpu.accept(token)
    for start, marked in [(1000, 0), (1777, 0), (2200 - context, 0), (2201 - context, 1)]:
        for token in range(start, start + context):
            on_cpu.accept(token), on_gpu.accept(token)
        assert on_gpu.sample(gpu.put(logits)) == on_cpu.sample(logits)
        assert on_gpu.receipt().marked == marked


@pytest.mark.parametrize("dtype", LOGIT_TYPES, ids=str)
@pytest.mark.parametrize("bad", [torch.nan, -torch.nan, torch.inf, None])
def test_a_bad_row_fails_alone_and_changes_nothing(gpu, dtype, bad):
    logits = torch.zeros(2, 700, dtype=dtype)
    spoilt = logits.clone()
    spoilt[0, slice(None) if bad is None else 699] = -torch.inf if bad is None else bad
    on_cpu = [Sampler(KEYS[5], seed=seed, gpu_tokens=4) for seed in range(2)]
    on_gpu = [sampler.clone() for sampler in on_cpu]
    assert sample_batch(on_gpu, gpu.put(spoilt)).tolist() == [-1, on_cpu[1].sample(logits[1])]
    with pytest.raises(ValueError, match="NaN or"):
        on_gpu[0].receipt()
    assert sample_batch(on_gpu, gpu.put(logits)).tolist() == sample_batch(on_cpu, logits)
    assert [s.tokens for s in on_gpu] == [s.tokens for s in on_cpu]


@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_any_order_of_calls(gpu, seed):
    choice = random.Random(seed)
    on_cpu = Sampler(KEYS[1 + seed % 5], seed=seed, payload=3 if seed % 5 in (1, 3) else None)
    on_gpu = on_cpu.clone()
    on_gpu.choose(gpu.put(torch.zeros(3))), on_cpu.choose(torch.zeros(3))
    calls = ["sample"] * 8 + ["choose", "accept", "rollback"] * 2
    for _ in range(70):
        call = choice.choice([*calls, "clone", "reseed", "start_visible", "reset"])
        if call in ("sample", "choose"):
            logits = random_row(choice, 6)
            assert getattr(on_gpu, call)(gpu.put(logits)) == getattr(on_cpu, call)(logits)
        elif call == "accept":
            token = choice.randrange(3)
            on_cpu.accept(token), on_gpu.accept(choice.choice([token, gpu.put(token)]))
        elif call == "clone":
            original, on_gpu = on_gpu, on_gpu.clone()
            original.reset()
        else:
            number = [choice.randint(0, min(3, on_cpu.position))] * (call in ("rollback", "reseed"))
            getattr(on_cpu, call)(*number), getattr(on_gpu, call)(*number)
        assert (on_gpu.tokens, on_gpu.receipt()) == (on_cpu.tokens, on_cpu.receipt())
        assert on_gpu.common_prefix([0, 5, 0]) == on_cpu.common_prefix([0, 5, 0])


def test_warm_up_ends_where_the_cpus_does(gpu):
    """The kernel's own count of bits, a little more or less, moves the core's first mark."""
    choice = random.Random(0)
    cuts = [{}, {"top_p": 0.9}, {"top_k": 900, "top_p": 0.6}, {"min_p": 0.01, "temperature": 0.5}]
    for cut in cuts * 8 * ROUNDS:
        key = choice.choice([KEYS[1], KEYS[3]])
        logits = torch.randn(9000, generator=torch.Generator().manual_seed(choice.getrandbits(9)))
        logits = (logits * choice.choice([0.1, 1, 3])).to(choice.choice(LOGIT_TYPES))
        logits[0] += choice.choice([0, 10, 11])  # Then some groups add only their tops.
        on_gpu = Sampler(key, seed=1, gpu_tokens=1, **cut)
        on_gpu.sample(gpu.put(logits))
        bits = on_gpu._twin._steps(0, 1).view(torch.float32)[0, -1].item()
        for margin in (-1e-4, 1e-4):
            on_cpu = Sampler(key, seed=1, warm_up_bits=max(bits + margin, 0), **cut)
            on_cpu.sample(logits), on_cpu.sample(torch.zeros(2))
            assert on_cpu.receipt().marked == (margin < 0)
