"""Tells two sets of answers to one prompt apart, with no key and no model.

A mark that reuses its noise makes answers agree with each other on what follows a context. This is
a permutation test of that, so its p-value is valid whatever the answers are like.
"""

import numpy
from scipy import sparse

from .ngrams import runs_of
from .theory import Floats

PERMUTATIONS = 9999
_CONTEXTS = (0, 1, 2, 4)


def _agreement(answers: list[list[int]], context: int) -> Floats:
    """For each two answers, how far above the usual rate they go on alike from shared contexts."""
    pairs: dict[tuple[int, ...], int] = {}
    contexts: dict[tuple[int, ...], int] = {}
    entries = [
        (row, pairs.setdefault(run, len(pairs)), contexts.setdefault(run[:-1], len(contexts)))
        for row, answer in enumerate(answers)
        for run in set(runs_of(answer, context + 1))
    ]
    if not entries:
        return numpy.zeros((len(answers), len(answers)))
    rows, pair_columns, context_columns = numpy.array(entries).T
    ones = numpy.ones(len(rows))
    has_pair = sparse.csr_array((ones, (rows, pair_columns)), (len(answers), len(pairs)))
    has_context = sparse.csr_array((ones, (rows, context_columns)), (len(answers), len(contexts)))
    agreeing = numpy.bincount(context_columns, has_pair.sum(0)[pair_columns] - 1)
    meeting = has_context.sum(0) ** 2 - (has_context**2).sum(0)
    usual = sparse.diags_array(agreeing / numpy.maximum(meeting, 1))
    excess: Floats = (has_pair @ has_pair.T - has_context @ usual @ has_context.T).toarray()
    numpy.fill_diagonal(excess, 0)
    return excess


def p_value(some: list[list[int]], others: list[list[int]]) -> float:
    """Small if the two sets of answers come from different distributions."""
    sides = numpy.tile([1.0] * len(some) + [-1.0] * len(others), (PERMUTATIONS + 1, 1))
    sides[1:] = numpy.random.default_rng(0).permuted(sides[1:], axis=1)
    within = numpy.array(
        [((sides @ _agreement(some + others, size)) * sides).sum(1) for size in _CONTEXTS]
    )
    spread = numpy.maximum(within.std(1, keepdims=True), 1e-6)
    strongest = ((within - within.mean(1, keepdims=True)) / spread).max(0)
    return float(numpy.mean(strongest >= strongest[0] - 1e-6))
