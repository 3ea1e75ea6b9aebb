"""Compiles the kernels with NVRTC, and launches them on torch's current stream."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import Structure, addressof, c_void_p
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from .._key import Key
from .._sampler import Sampler, options_of
from .layout import LOGIT_TYPES, Batch

SOURCE = Path(__file__).parent / "source"
KERNELS = ("draw_responses", "accept_token", "draw_requests", "list_rows")
THREADS = 256  # Two blocks then share a multiprocessor, with 128 registers a thread.
# Rows are split among blocks until there are this many, which about fills a large GPU.
MOST_SHARING_BLOCKS = 256
_LOGITS_A_PART = 8192  # What a block reads at once.
WAY_OUT = "Set FLIPMARK_CUDA=off to draw on the CPU core"


def has_kernel(key: Key | None, device: torch.device) -> bool:
    """Otherwise the logits are copied to the CPU core."""
    switch = os.environ.get("FLIPMARK_CUDA", "").strip().lower()
    if switch not in ("", "on", "off"):
        raise ValueError(f"FLIPMARK_CUDA is {switch!r}, but must be on or off")
    return switch != "off" and not (key and not key.gpu_kernel) and is_supported(device)


def kernel_serves(sampler: Sampler, device: torch.device) -> bool:
    """Whether the device can go on by itself. It knows no words and no `ensure`."""
    options = options_of(sampler)
    needs_host = options.ensure or (options.key and options.key.words)
    return not needs_host and has_kernel(options.key, device)


def is_supported(device: torch.device) -> bool:
    # ROCm's tensors also call themselves CUDA.
    is_nvidia = device.type == "cuda" and torch.version.hip is None
    return is_nvidia and torch.cuda.get_device_capability(device) >= (8, 0)


def is_capturing(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_current_stream_capturing()


def refuse_capture(device: torch.device) -> None:
    if is_capturing(device):
        raise RuntimeError(
            "flipmark cannot set up or reseed inside a CUDA graph: before capturing, call choose "
            "or choose_batch once with the same samplers and logits"
        )


def upload(data: bytes, device: torch.device) -> torch.Tensor:
    """It does not wait for the device."""
    refuse_capture(device)
    host = torch.frombuffer(bytearray(data), dtype=torch.uint8)
    return host.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else host


def current_stream(device: torch.device) -> Any:
    return torch.cuda.current_stream(device) if device.type == "cuda" else None


class Kept:
    """A tensor that outlives a call, and so may meet other streams than the one that made it.

    Unless torch is told of those, it may reuse the memory while their work is still queued.
    """

    def __init__(self, tensor: torch.Tensor) -> None:
        self._tensor, self._streams = tensor, {current_stream(tensor.device)}

    def on(self, stream: Any) -> torch.Tensor:
        if stream not in self._streams:
            self._streams.add(stream)
            self._tensor.record_stream(stream)
        return self._tensor

    def here(self) -> torch.Tensor:
        return self.on(current_stream(self._tensor.device))


def _bindings(name: str) -> Any:
    try:
        return import_module(f"cuda.bindings.{name}")
    except ImportError as error:
        raise ImportError(
            "CUDA tensors need cuda-bindings for torch's CUDA version: install flipmark[cuda]. "
            f"{WAY_OUT}"
        ) from error


def _checked(outcome: tuple[Any, ...]) -> Any:
    status, *values = outcome
    if status != 0:
        raise RuntimeError(f"flipmark's CUDA kernel failed with {status.name}. {WAY_OUT}")
    return values[0] if values else None


def definitions(dtype: torch.dtype) -> list[str]:
    return [f"-DTHREADS={THREADS}", f"-DLOGIT_TYPE={LOGIT_TYPES.index(dtype)}"]


def compile_kernels(dtype: torch.dtype, capability: tuple[int, int], *options: str) -> bytes:
    """A cubin, or for a chip that NVRTC does not know, PTX that the driver finishes."""
    nvrtc = _bindings("nvrtc")
    chip = 10 * capability[0] + capability[1]
    known = max((x for x in _checked(nvrtc.nvrtcGetSupportedArchs()) if x <= chip), default=chip)
    target, kind = ("sm", "CUBIN") if known == chip else ("compute", "PTX")
    headers = sorted(SOURCE.glob("*.*h"))
    texts, names = [path.read_bytes() for path in headers], [path.name.encode() for path in headers]
    text = (SOURCE / "draw.cu").read_bytes()
    program = _checked(nvrtc.nvrtcCreateProgram(text, b"draw.cu", len(headers), texts, names))
    try:
        flags = [f"-arch={target}_{known}", "-std=c++17", "-default-device", *definitions(dtype)]
        flags += options
        (status,) = nvrtc.nvrtcCompileProgram(program, len(flags), [f.encode() for f in flags])
        if status != 0:
            log = bytearray(_checked(nvrtc.nvrtcGetProgramLogSize(program)))
            _checked(nvrtc.nvrtcGetProgramLog(program, log))
            cause = log.rstrip(b"\0").decode(errors="replace").strip()
            raise RuntimeError(f"NVRTC could not compile flipmark's kernel: {cause}. {WAY_OUT}")
        image = bytearray(_checked(getattr(nvrtc, f"nvrtcGet{kind}Size")(program)))
        _checked(getattr(nvrtc, f"nvrtcGet{kind}")(program, image))
        return bytes(image)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


class Module:
    """The kernels for one type of logits, in the context that torch uses on one device."""

    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        self._device = device
        self._cuda = cuda = _bindings("driver")
        image = compile_kernels(dtype, torch.cuda.get_device_capability(device))
        _checked(cuda.cuInit(0))
        ordinal = torch.cuda.current_device() if device.index is None else device.index
        self._context = _checked(cuda.cuDevicePrimaryCtxRetain(_checked(cuda.cuDeviceGet(ordinal))))
        with self._current():
            module = _checked(cuda.cuModuleLoadData(image))
            self._functions = {
                name: _checked(cuda.cuModuleGetFunction(module, name.encode())) for name in KERNELS
            }

    @contextmanager
    def _current(self) -> Iterator[None]:
        _checked(self._cuda.cuCtxPushCurrent(self._context))
        try:
            yield
        finally:
            _checked(self._cuda.cuCtxPopCurrent())

    def launch(self, name: str, blocks: int, threads: int, *arguments: Structure) -> None:
        cuda = self._cuda
        pointers = (c_void_p * len(arguments))(*map(addressof, arguments))
        stream = cuda.CUstream(torch.cuda.current_stream(self._device).cuda_stream)
        shape = (blocks, 1, 1, threads, 1, 1)
        with self._current():
            function = self._functions[name]
            _checked(cuda.cuLaunchKernel(function, *shape, 0, stream, addressof(pointers), 0))

    def draw(
        self,
        name: str,
        logits: torch.Tensor,
        isolated: torch.Tensor | None,
        state: Structure,
        wanted: int | None = None,
    ) -> None:
        """`wanted` is how many rows the state names, if not all."""
        rows, vocabulary = logits.shape
        if not 0 < vocabulary <= 2**24:
            raise ValueError(f"a row needs 1 to {2**24} logits, not {vocabulary}")
        wanted = rows if wanted is None else wanted
        if not wanted:
            return
        # torch reuses the scratch only for later work on this stream.
        words = 6 * -(-vocabulary // 256)
        scratch = torch.empty((rows, words), dtype=torch.int64, device=logits.device)
        batch = Batch(
            logits=logits.data_ptr(),
            row_stride=logits.stride(0),
            stride=logits.stride(1),
            scratch=scratch.data_ptr(),
            scratch_stride=words,
            isolated=None if isolated is None else isolated.data_ptr(),
            rows=rows,
            vocabulary=vocabulary,
            parts=max(min(MOST_SHARING_BLOCKS // wanted, -(-vocabulary // _LOGITS_A_PART)), 1),
        )
        self.launch(name, wanted * batch.parts, THREADS, batch, state)
