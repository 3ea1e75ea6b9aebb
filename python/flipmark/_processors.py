"""The logits processors of one `generate` call in transformers.

Every sampler's state is derived from `input_ids`, since transformers also asks about drafts that
it later drops, and reorders beams.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy
import torch
from numpy.typing import NDArray

from ._cuda.decoding import DeviceRows
from ._cuda.driver import kernel_serves
from ._cuda.samplers import draw_on_host, show_uncut
from ._result import Receipt
from ._sampler import Sampler

RowIds: TypeAlias = NDArray[numpy.int64]

_NO_IDS: RowIds = numpy.zeros(0, numpy.int64)


class Row:
    """The samplers of one row of the batch.

    A token that is rolled back and accepted again would count as forced, with no surprisal and no
    mark. So the trunk holds only what it drew itself, and a branch follows anything else: a draft
    that will be rejected, or the padding of a row that has ended.
    """

    def __init__(self, sampler: Sampler, prompt: RowIds) -> None:
        sampler.read_prompt(prompt)
        self._trunk = sampler
        self._branch: Sampler | None = None
        # The end of the prompt, if it is the start of this response.
        self._earlier = numpy.array(sampler.tokens, numpy.int64)

    def _whole(self, ids: RowIds) -> RowIds:
        return numpy.concatenate([self._earlier, ids]) if len(self._earlier) else ids

    def drawn(self, ids: RowIds) -> int:
        """How many leading ids this row has drawn."""
        return self._trunk.common_prefix(self._whole(ids)) - len(self._earlier)

    def at(self, ids: RowIds) -> Sampler:
        """A sampler that has accepted exactly these ids since the prompt."""
        if self.drawn(ids) < len(ids):
            return self.branch_at(ids)
        self._trunk.rollback(self._trunk.position - len(self._earlier) - len(ids))
        return self._trunk

    def branch_at(self, ids: RowIds) -> Sampler:
        branch, ids = self._branch, self._whole(ids)
        if branch is None or branch.common_prefix(ids) < self._trunk.common_prefix(ids):
            branch = self._branch = self._trunk.clone()
        shared = branch.common_prefix(ids)
        branch.rollback(branch.position - shared)
        for token in ids[shared:].tolist():
            branch.accept(token)
        return branch

    def replay_beam(self, ids: RowIds) -> Sampler:
        """A finished beam has passed through many rows, each of which biased its position."""
        sampler, rivals = self._trunk.clone(), numpy.zeros(2, numpy.float32)
        for token in ids.tolist():
            sampler.bias(rivals)
            sampler.accept(token)
        return sampler


class Decoding:
    """The processors of one call. `follow` runs before the warpers, and `draw` after them."""

    def __init__(
        self,
        new_sampler: Callable[[], Sampler],
        prompt_length: int,
        *,
        prompt_mask: torch.Tensor | None,
        padding: list[int],
        biases: bool,
        uncut_temperature: float | None,
        beams: int,
        keeps_scores: bool,
        in_segments: bool,
    ) -> None:
        self._new_sampler = new_sampler
        self._prompt_length, self._prompt_mask = prompt_length, prompt_mask
        self._padding, self._biases, self._beams = padding, biases, beams
        # Given if `ensure` must see the scores before transformers cuts them.
        self._uncut_temperature = uncut_temperature
        self._needs_core = biases or beams > 1 or in_segments or uncut_temperature is not None
        self._rows: list[Row] = []
        self._samplers: list[Sampler] = []
        self._on_device: DeviceRows | None = None
        # By position: the scores that a token was drawn from.
        self.scores: dict[int, torch.Tensor] | None = {} if keeps_scores else None

    def _device_rows(self, input_ids: torch.Tensor, scores: torch.Tensor) -> DeviceRows | None:
        """The first scores of a call settle where it draws. A bias on its own needs the core."""
        if not self._rows:
            self._rows = [Row(self._new_sampler(), ids) for ids in self._prompts(input_ids)]
            samplers = [row.at(_NO_IDS) for row in self._rows]
            if not self._needs_core and all(kernel_serves(x, scores.device) for x in samplers):
                self._on_device = DeviceRows(samplers, scores.device)
        return self._on_device

    def _prompts(self, input_ids: torch.Tensor) -> list[RowIds]:
        """Without their padding, which lies in the middle too if an earlier call ended the row."""
        prompts, mask = input_ids[:, : self._prompt_length].numpy(force=True), self._prompt_mask
        if mask is None or mask.shape != prompts.shape:
            kept = numpy.logical_or.accumulate(~numpy.isin(prompts, self._padding), axis=1)
        else:
            kept = mask.bool().numpy(force=True)
        return [ids[wanted] for ids, wanted in zip(prompts, kept, strict=True)]

    def _responses(self, input_ids: torch.Tensor) -> NDArray[numpy.int64]:
        return input_ids[:, self._prompt_length :].numpy(force=True)

    def follow(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if self._device_rows(input_ids, scores):
            return scores
        responses = zip(self._rows, self._responses(input_ids), strict=True)
        self._samplers = [row.at(ids) for row, ids in responses]
        if self._uncut_temperature is not None:
            show_uncut(self._samplers, scores, self._uncut_temperature)
        if not self._biases:
            return scores
        biased = scores.to("cpu", torch.float32, copy=True)
        for sampler, logits in zip(self._samplers, biased.numpy(), strict=True):
            sampler.bias(logits)
        return biased.to(scores.device)

    def draw(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        """Leaves one finite score in each row."""
        if self.scores is not None:
            self.scores[input_ids.shape[1] - self._prompt_length] = scores.clone()
        if self._on_device:
            return self._on_device.draw(input_ids[:, self._prompt_length :], scores)[1]
        tokens = draw_on_host(self._samplers, scores, accepts=True)
        columns = torch.tensor(tokens, device=scores.device).unsqueeze(1)
        return torch.full_like(scores, -torch.inf).scatter_(1, columns, 0.0)

    def draft(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        """Has an assistant draw with the model's own noise, so that more of its drafts are kept.

        The draw only just leads, since the assistant reads its confidence from these scores.
        """
        if on_device := self._device_rows(input_ids, scores):
            tokens, _ = on_device.draw(input_ids[:, self._prompt_length :], scores)
            return scores.scatter(1, tokens.clamp(min=0)[:, None], scores.amax(1, True) + 1e-3)
        (row,), (ids,) = self._rows, self._responses(input_ids)
        (token,) = draw_on_host([row.branch_at(ids)], scores, accepts=True)
        scores = scores.clone()
        scores[0, token] = scores.max() + 1e-3
        return scores

    def receipts(self, sequences: torch.Tensor, ends: list[int]) -> list[Receipt]:
        """Of what the reader gets, which is neither an end token nor the padding after it."""
        receipts = []
        for number, ids in enumerate(self._responses(sequences)):
            ids = ids[: numpy.append(numpy.isin(ids, ends), True).argmax()]
            ids = ids[: numpy.flatnonzero(~numpy.isin(ids, self._padding)).max(initial=-1) + 1]
            # A prompt has a row for each beam, of which only some are returned.
            receipts.append(self.receipt(number * len(self._rows) // len(sequences), ids))
        return receipts

    def receipt(self, number: int, ids: RowIds) -> Receipt:
        if self._on_device:
            return self._on_device.receipt(number, ids.tolist())
        row = self._rows[number]
        return (row.replay_beam(ids) if self._beams > 1 else row.at(ids)).receipt()

    def segment_at(self, ids: RowIds) -> tuple[int, Receipt]:
        """The most leading ids that one row has drawn, and their receipt."""
        row = max(self._rows, key=lambda row: row.drawn(ids))
        count = len(ids) if self._beams > 1 else row.drawn(ids)
        sampler = row.replay_beam(ids) if self._beams > 1 else row.branch_at(ids[:count])
        return count, sampler.receipt()


def receipt_of_segments(
    decodings: list[Decoding], ids: RowIds, unseen: list[int], judge: Sampler
) -> Receipt:
    """For Whisper, which joins the starts of several decodings, with timestamps among the words."""
    for token in ids.tolist():
        if token not in unseen:
            judge.accept(token)
    segments = []
    while len(ids):
        count, segment = max((x.segment_at(ids) for x in decodings), key=lambda found: found[0])
        segments.append(segment)
        ids = ids[max(count, 1) :]
    whole = judge.receipt()
    return replace(
        whole,
        marked=min(sum(segment.marked for segment in segments), whole.tokens),
        moved=sum(segment.moved for segment in segments),
        nats_given_up=sum(segment.nats_given_up for segment in segments),
    )
