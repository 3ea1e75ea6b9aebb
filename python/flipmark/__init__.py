"""Watermark text while a language model writes it, and find the mark later.

The adapters flipmark.transformers, flipmark.llama_cpp and flipmark.vllm are imported on their own.
"""

from ._core import VERSION, KeyFileError, TokenizerError, UnmarkableError, backends
from ._detect import detect, detect_many
from ._key import Key
from ._records import FoundKey, Span
from ._result import Evidence, Receipt, Result, Unchecked
from ._sampler import Sampler, choose_batch, sample_batch
from ._vocabulary import Memory, Vocabulary

__version__ = VERSION
__all__ = [
    "Evidence",
    "FoundKey",
    "Key",
    "KeyFileError",
    "Memory",
    "Receipt",
    "Result",
    "Sampler",
    "Span",
    "TokenizerError",
    "Unchecked",
    "UnmarkableError",
    "Vocabulary",
    "backends",
    "choose_batch",
    "detect",
    "detect_many",
    "sample_batch",
]
