"""Watermark text while a language model writes it, and find the mark later.

The adapters flipmark.transformers, flipmark.llama_cpp and flipmark.vllm are imported on their own.
"""

from ._checker import load_keys
from ._core import VERSION, KeyFileError, TokenizerError, UnmarkableError, backends
from ._detect import detect, detect_many
from ._detect_file import DocumentError, FileResults, detect_file
from ._key import Key
from ._records import FoundKey, Span
from ._result import Evidence, Receipt, Result, Unchecked
from ._sampler import Sampler, choose_batch, sample_batch
from ._vocabulary import Memory, Vocabulary

__version__ = VERSION
__all__ = [
    "DocumentError",
    "Evidence",
    "FileResults",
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
    "detect_file",
    "detect_many",
    "load_keys",
    "sample_batch",
]
