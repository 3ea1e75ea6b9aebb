"""What turns a model's log-probabilities into one answer."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy
import torch
from numpy.typing import NDArray

Logits: TypeAlias = NDArray[numpy.float32]
Draw: TypeAlias = Callable[[Logits], int]
Move: TypeAlias = tuple[int, int]  # One of the writer's rows, and the token that extends it.


class Writer(ABC):
    """Takes up one row of a batch at first, and then one for each move that it last made."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.surprisal = 0.0  # Of those tokens, in nats, at temperature 1.
        self.nats_given_up = 0.0  # The part of it that the best token would have saved.
        self.seconds: list[float] = []  # Of each draw.

    @abstractmethod
    def step(self, rows: Sequence[Logits]) -> list[Move]:
        """No moves end the answer."""


class Drawing(Writer):
    """Ends at one of `ends`, or when its tokens are `enough`, which it asks now and then."""

    def __init__(
        self,
        draw: Draw,
        ends: frozenset[int],
        enough: Callable[[list[int]], bool] = lambda _: False,
    ) -> None:
        super().__init__()
        self._draw, self._ends, self._enough = draw, ends, enough

    def step(self, rows: Sequence[Logits]) -> list[Move]:
        (row,), start = rows, time.perf_counter()
        token = self._draw(row)
        self.seconds.append(time.perf_counter() - start)
        if token in self._ends:
            return []
        self.tokens.append(token)
        self.surprisal -= float(row[token])
        self.nats_given_up += float(row.max() - row[token])
        return [] if len(self.tokens) % 16 == 0 and self._enough(self.tokens) else [(0, token)]


class BeamSearch(Writer):
    """Ends when the likeliest beam does, with no length penalty. Other beams may not end."""

    def __init__(self, width: int, ends: frozenset[int]) -> None:
        super().__init__()
        self._width, self._ends = width, ends
        self._beams: list[tuple[list[int], float, float]] = [([], 0.0, 0.0)]

    def step(self, rows: Sequence[Logits]) -> list[Move]:
        start = time.perf_counter()
        totals = numpy.array([row - beam[1] for row, beam in zip(rows, self._beams, strict=True)])
        best_row, best_token = divmod(int(totals.argmax()), totals.shape[1])
        totals[:, list(self._ends)] = -numpy.inf
        best = torch.from_numpy(totals).flatten().topk(self._width).indices.tolist()
        self.seconds.append(time.perf_counter() - start)
        if best_token in self._ends:
            self.tokens, self.surprisal, self.nats_given_up = self._beams[best_row]
            return []
        moves = [divmod(index, totals.shape[1]) for index in best]
        self._beams = [self._extended(row, token, rows[row]) for row, token in moves]
        self.tokens, self.surprisal, self.nats_given_up = self._beams[0]
        return moves

    def _extended(self, beam: int, token: int, row: Logits) -> tuple[list[int], float, float]:
        tokens, surprisal, given_up = self._beams[beam]
        chosen = float(row[token])
        return [*tokens, token], surprisal - chosen, given_up + float(row.max()) - chosen
