"""What samplers share: a model's vocabulary, and the memory of recent responses."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NoReturn, Self

from . import _core


class _Shared:
    __slots__ = ("_handle",)
    _handle: object

    def __init__(self, handle: object) -> None:
        # Samplers point into the handle, so it must never be replaced.
        if hasattr(self, "_handle"):
            raise RuntimeError(f"a {type(self).__name__} is initialised once: make another")
        self._handle = handle

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled: make one in each process")


class Vocabulary(_Shared):
    """The bytes that each token spells, which word keys and `ensure` need.

    `controls` are the ids that a reader never gets. The tokens and `chat_template` tell how the
    model marks hidden reasoning; `reasoning_end` overrides that, and "" says that it has none.
    """

    __slots__ = ()

    def __init__(
        self,
        spellings: Sequence[bytes],
        controls: Iterable[int] = (),
        chat_template: str | None = None,
        reasoning_end: str | None = None,
    ) -> None:
        is_control = bytearray(len(spellings))
        for token in controls:
            if 0 <= token < len(is_control):
                is_control[token] = 1
        ends = array("I", accumulate(map(len, spellings))).tobytes()
        arrays = b"".join(spellings), ends, bytes(is_control)
        super().__init__(_core.new_vocabulary(*arrays, chat_template, reasoning_end))


class Memory(_Shared):
    """How recent responses ended, so that a call that continues one carries its mark on."""

    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(_core.new_memory())
