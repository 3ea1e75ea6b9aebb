"""vLLM's own interface, loader and SamplingParams, from its wheel. No engine is started."""

import contextlib
import importlib
import os
import re
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest

ROOT = Path(__file__).parents[2]
sys.path += [str(ROOT / folder) for folder in ("bench", "tests/gpu", "tests/python")]
from emulation import KINDS, Gpu  # noqa: E402
from seeded_inputs import fixed_key  # noqa: E402


def stand_ins(folder):
    """For the modules that would pull in the engine. None of them decides anything tested here."""
    configs = dict.fromkeys(["ModelConfig", "SpeculativeConfig", "StructuredOutputsConfig"], object)
    return {
        "vllm": {"__path__": [str(folder / "vllm")]},
        "vllm.config": configs,
        "vllm.tokenizers": {
            "TokenizerLike": object,
            "cached_tokenizer_from_config": lambda config: config.loaded_tokenizer,
        },
        "vllm.utils": {"__path__": []},
        "vllm.utils.mistral": {"is_mistral_tokenizer": None},
        "vllm.utils.torch_utils": {
            "guard_cuda_initialization": contextlib.nullcontext,
            "make_ndarray_with_pad": None,
        },
        "vllm.v1.serial_utils": {"PydanticMsgspecMixin": type("Mixin", (), {})},
        "vllm.v1.worker.gpu.buffer_utils": vars(importlib.import_module("toy_engine")),
    }


def take_out_vllm():
    names = [name for name in sys.modules if re.match(r"(flipmark\.)?vllm\b", name)]
    return {name: sys.modules.pop(name) for name in names}


@pytest.fixture(scope="module")
def vllm():
    import vllm_peer

    os.environ.update(VLLM_NO_USAGE_STATS="1", DO_NOT_TRACK="1", VLLM_CONFIGURE_LOGGING="0")
    others, folder = take_out_vllm(), vllm_peer.download()
    for name, members in stand_ins(folder).items():
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update({**members, "__name__": name})
    yield SimpleNamespace(
        folder=folder / "vllm",
        processors=importlib.import_module("vllm.v1.worker.gpu.sample.logits_processor"),
        Params=importlib.import_module("vllm.sampling_params").SamplingParams,
        Grammar=importlib.import_module("vllm.sampling_params").StructuredOutputsParams,
        RequestState=importlib.import_module("vllm.v1.worker.gpu.states").RequestState,
        Refusal=importlib.import_module("vllm.exceptions").VLLMValidationError,
    )
    take_out_vllm()
    sys.modules.update(others)


@pytest.fixture(params=["core", *KINDS])
def start(request, vllm, tmp_path, monkeypatch):
    from flipmark.vllm._policy import operators_policy
    from toy_engine import ToyEngine

    device = Gpu(request.param, monkeypatch).device

    def start_engine(key=None, config=None, tokenizer=None, **variables):
        key = key or fixed_key()
        (tmp_path / "my.key").touch(0o600)
        (tmp_path / "my.key").write_text(key.export())
        for name, value in {"KEY": tmp_path / "my.key", **variables}.items():
            monkeypatch.setenv(f"FLIPMARK_{name}", str(value))
        operators_policy.cache_clear()
        engine = ToyEngine(vllm, device, tokenizer, **config or {})
        if not (key.words or variables.get("ENSURE")):
            assert (engine.processor._device is None) == bool(
                request.param == "core" or key.seed_bits or os.environ.get("FLIPMARK_CUDA") == "off"
            )
        return engine

    return start_engine
