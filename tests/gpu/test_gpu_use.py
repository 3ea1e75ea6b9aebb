"""What surrounds the kernel: compiling, launching, the first check, fall-backs and adapters."""

import subprocess
import sys
from functools import cache

import pytest
import torch
from emulation import HERE, NEEDS_GPU, EmulatedModule, forget_checks
from flipmark import Sampler, choose_batch, detect, sample_batch
from flipmark._cuda import driver, layout, trust
from flipmark.transformers import watermark
from seeded_inputs import SCHEMES, fixed_key, toy_logits, write
from test_transformers import END, PAD, generate, tiny_model

KEY = fixed_key()
ROW = torch.zeros(50)
NO_SPILLS = ["--ptxas-options=--warn-on-spills", "--ptxas-options=--warning-as-error"]


@cache
def compiled(dtype, capability):
    return driver.compile_kernels(dtype, capability, *NO_SPILLS)


@pytest.mark.parametrize(("dtype", "major"), [(torch.float32, 8), (torch.bfloat16, 9)], ids=str)
def test_nvrtc_compiles_it_with_no_register_spills(dtype, major):
    cubin = compiled(dtype, (major, 0))
    assert cubin.startswith(b"\x7fELF")
    assert all(name.encode() in cubin for name in driver.KERNELS)


def test_a_chip_that_nvrtc_does_not_know_gets_ptx_for_the_newest_before_it():
    ptx = driver.compile_kernels(torch.float16, (9, 9))
    assert b"\n.target sm_90\n" in ptx and ptx.endswith(b"\0")
    assert all(f".entry {name}(".encode() in ptx for name in driver.KERNELS)


def test_nvrtc_says_why_it_cannot():
    with pytest.raises(RuntimeError, match="gpu-architecture.*FLIPMARK_CUDA=off"):
        driver.compile_kernels(torch.float32, (1, 0))


THROUGH_THE_BINDINGS = """
import ctypes, sys, types, flipmark, torch
from emulation import HERE, EmulatedTensor, driver, emulator, shared_library
cuda = shared_library(HERE / "stand_in_driver.cc", "-Wl,-soname,libcuda.so.1")
launch = ctypes.cast(emulator(torch.float32).launch, ctypes.c_void_p)
ctypes.c_void_p.in_dll(cuda, "emulate").value = launch.value
driver.compile_kernels = lambda *_: sys.stdin.buffer.read()  # NVRTC would call the stand-in too.
driver.is_supported = lambda device: True
torch.cuda.current_device = lambda: 0
torch.cuda.get_device_capability = lambda device: (8, 0)
torch.cuda.current_stream = lambda device: types.SimpleNamespace(cuda_stream=2**40 + 8)
sampler = flipmark.Sampler(flipmark.Key.generate())
token = sampler.choose(torch.tensor([0, 99.0]).as_subclass(EmulatedTensor))
sampler.accept(token)
print(sampler._twin.tokens(), ctypes.c_void_p.in_dll(cuda, "latest_stream").value - 2**40)
"""


@pytest.mark.skipif(torch.version.cuda is not None, reason="this torch may load the real driver")
def test_the_real_bindings_carry_a_launch_to_a_stand_in_driver():
    command = [sys.executable, "-c", THROUGH_THE_BINDINGS]
    cubin = compiled(torch.float32, (8, 0))
    done = subprocess.run(command, cwd=HERE, input=cubin, capture_output=True)
    assert done.stdout == b"[1] 8\n", done.stderr.decode()


def test_a_kernel_that_draws_other_tokens_is_refused(emulated, monkeypatch):
    settings_of = layout.settings_of

    def with_a_wrong_secret(sampler, **options):
        settings = settings_of(sampler, **options)
        settings.secret[31] ^= 1
        return settings

    monkeypatch.setattr(layout, "settings_of", with_a_wrong_secret)
    forget_checks()
    for _ in range(2):
        with pytest.raises(RuntimeError, match="cannot be trusted"):
            Sampler(KEY).sample(emulated.put(ROW))
    monkeypatch.setenv("FLIPMARK_CUDA", "Off")
    assert Sampler(KEY, seed=1).sample(emulated.put(ROW)) == Sampler(KEY, seed=1).sample(ROW)


@pytest.mark.parametrize("broken", driver.KERNELS)
def test_the_first_check_covers_every_kernel(emulated, monkeypatch, broken):
    launch = EmulatedModule.launch

    def launch_all_but_one(self, name, *arguments):
        if name != broken:
            launch(self, name, *arguments)

    monkeypatch.setattr(EmulatedModule, "launch", launch_all_but_one)
    with pytest.raises(RuntimeError, match="cannot be trusted"):
        trust.trusted_module.__wrapped__(emulated.device, torch.float32)


def test_a_step_is_one_launch_that_reads_nothing_back(emulated, monkeypatch):
    samplers, logits = [Sampler(KEY), Sampler(None)], emulated.put(ROW.repeat(2, 1))
    choose_batch(samplers, logits)
    before = EmulatedModule.launches
    for name in ("tolist", "item", "numpy", "cpu", "to", "__bool__", "__int__", "__index__"):
        monkeypatch.setattr(torch.Tensor, name, None)
    monkeypatch.setattr(driver, "is_capturing", lambda device: True)
    sample_batch(samplers, logits)
    assert EmulatedModule.launches == before + 1
    with pytest.raises(RuntimeError, match="before capturing"):
        sample_batch(samplers[::-1], logits)


def test_torch_is_told_once_of_each_other_stream_that_uses_a_sampler(emulated, monkeypatch):
    samplers, logits, told = [Sampler(KEY), Sampler(None)], emulated.put(ROW.repeat(2, 1)), []
    monkeypatch.setattr(torch.Tensor, "record_stream", lambda _, stream: told.append(stream))
    sample_batch(samplers, logits)
    monkeypatch.setattr(driver, "current_stream", lambda device: "draws")
    sample_batch(samplers, logits), sample_batch(samplers, logits)
    monkeypatch.setattr(driver, "current_stream", lambda device: "accepts")
    samplers[0].accept(3)
    assert told == ["draws"] * 3 + ["accepts"]  # Two states and their table, then one state.


@NEEDS_GPU
def test_a_cuda_graph_replays_a_step():
    steps = torch.from_numpy(toy_logits(50)).cuda()
    sampler, logits, graph = Sampler(KEY, seed=0), steps[0].clone(), torch.cuda.CUDAGraph()
    sampler.choose(logits)
    with torch.cuda.graph(graph):
        token = sampler.sample(logits)
    for row in steps:
        logits.copy_(row)
        graph.replay()
    assert sampler.tokens == write(KEY, 50).tokens
    assert token == sampler.tokens[-1]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_every_scheme_marks_cuda_logits(gpu, scheme):
    key = fixed_key(**SCHEMES[scheme])
    sampler = Sampler(key, seed=0)
    tokens = [sampler.sample(gpu.put(row)) for row in toy_logits(200)]
    assert {(token.device, token.shape) for token in tokens} == {(gpu.device, ())}
    assert sampler.tokens == torch.stack(tokens).tolist() == write(key).tokens
    assert sampler.receipt() == write(key).receipt()
    assert (sampler._twin is None) == bool(key.seed_bits)
    assert detect(key, sampler.tokens)


def test_unseeded_responses_differ(gpu):
    samplers = [Sampler(KEY), Sampler(KEY)]
    logits = gpu.put(torch.zeros(2, 5000))
    answers = set()
    for _ in range(2):
        sample_batch(samplers, logits), sample_batch(samplers, logits)
        answers |= {tuple(sampler.tokens) for sampler in samplers}
        samplers[0].reset(), samplers[1].reset()
    assert len(answers) == 4


def test_what_the_kernel_lacks_goes_through_the_core(gpu):
    key = fixed_key(scheme="unigram")
    begun, biased, plain = (Sampler(key, seed=1) for _ in range(3))
    begun.accept(5)
    on_cpu = [begun.clone(), biased.clone(), plain.clone()]
    logits, expected = gpu.put(ROW.clone()), ROW.clone()
    biased.bias(logits), on_cpu[1].bias(expected)
    assert logits.tolist() == expected.tolist() != ROW.tolist()
    tokens = sample_batch([begun, biased, plain], logits.repeat(3, 1))
    assert tokens.tolist() == sample_batch(on_cpu, expected.repeat(3, 1))
    assert [sampler._twin is None for sampler in (begun, biased, plain)] == [True, True, False]
    assert Sampler(key).sample(gpu.put(ROW[:1]), ids=[77]) == 77


def test_misuse_is_refused(gpu):
    sampler, logits = Sampler(KEY, gpu_tokens=2), gpu.put(ROW)
    sampler.sample(logits)
    refusals = {
        "gpu_tokens=0": lambda: sampler.sample(ROW),
        "pass it CUDA logits": lambda: sample_batch([sampler], ROW[None]),
        "two rows": lambda: sample_batch([sampler, sampler], logits.repeat(2, 1)),
        "pass one row": lambda: sampler.sample(logits.repeat(2, 1)),
        "its own": lambda: sample_batch([sampler], logits.repeat(2, 1)),
        "needs 1 to": lambda: sampler.sample(logits[:0]),
        "convert them": lambda: sampler.sample(logits.double()),
        "only 1 were": lambda: sampler.rollback(2),
        "out of range": lambda: sampler.accept(-1),
        "not from 0": lambda: (sampler.accept(gpu.put(-1)), sampler.tokens),
    }
    for message, misuse in refusals.items():
        with pytest.raises((ValueError, TypeError), match=message):
            misuse()
    assert sampler.sample(logits) >= 0 > sampler.sample(logits)
    with pytest.raises(ValueError, match="larger gpu_tokens"):
        sampler.receipt()
    assert sampler.position == 2


DECODINGS = {
    "padded": ("pf", {"prompts": torch.tensor([[PAD, 9], [4, 9]]), "top_p": 0.9}),
    "ends": ("pf", {"num_return_sequences": 2, "eos_token_id": [END, *range(900, 960)]}),
    "greedy": ("green-red", {"do_sample": False}),
    "other warpers": ("gumbel", {"typical_p": 0.9}),
    "beams": ("unigram", {"num_beams": 2, "do_sample": False, "length": 8}),
    "assistant": ("pf", {"assistant_model": 1}),
    "lookup": ("gumbel", {"prompt_lookup_num_tokens": 3, "temperature": 0.2}),
}


@pytest.mark.parametrize("name", DECODINGS)
def test_transformers_writes_the_same_text_and_receipts(gpu, name, monkeypatch):
    monkeypatch.setattr("flipmark._cuda.decoding._FIRST_ROOM", 4)
    scheme, options = DECODINGS[name]
    options = {"prompts": torch.tensor([[5, 6, 7, 5, 6]]), "length": 25, **options}
    options["prompts"] = options["prompts"].to(gpu.device)
    model, outcomes = tiny_model(0).to(gpu.device), []
    if "assistant_model" in options:
        options["assistant_model"] = tiny_model(1).to(gpu.device)
    for switch in ("on", "off"):
        monkeypatch.setenv("FLIPMARK_CUDA", switch)
        before = EmulatedModule.launches
        with watermark(model, fixed_key(scheme=scheme)) as mark:
            outcomes.append((generate(model, **options), mark.receipts))
        on_emulator = switch == "on" and name != "beams" and gpu.device.type == "cpu"
        assert (EmulatedModule.launches > before) == on_emulator
    assert outcomes[0] == outcomes[1]
    assert any(receipt.marked for receipt in mark.receipts)


def test_transformers_raises_for_nan(gpu):
    model = tiny_model(0).to(gpu.device)
    model.lm_head.weight.data[7] = torch.nan
    with watermark(model, KEY), pytest.raises(ValueError, match="NaN"):
        generate(model, torch.tensor([[5]], device=gpu.device), length=3)
