"""The two calls. torch and matplotlib take seconds to import, so bad arguments are met first."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from .._secrets import hidden, hides_secrets
from . import plan
from . import rows as answer_rows
from .prompts import read as read_prompts
from .rows import Row
from .store import write_whole

PathLike: TypeAlias = str | os.PathLike[str]


@hides_secrets
def run(
    *,
    model: PathLike | None = None,
    judge: PathLike | None = None,
    prompts: PathLike | Sequence[PathLike] = (),
    count: int = 12,
    tokens: int = 128,
    schemes: Sequence[Any] = (),
    own_schemes: Sequence[Any] = (),
    temperatures: Sequence[float] = (),
    stages: Sequence[str] = (),
    attacks: Sequence[Any] = (),
    top_k: int = 50,
    trials: int = 500,
    device: str = "cpu",
    out: PathLike = "flipmark-eval",
) -> list[Row]:
    """Does what `python -m flipmark.eval` does, and returns the rows of answers.jsonl.

    A scheme or an attack may be the class or the function itself. `own_schemes` join `schemes`,
    or the default ones if there are none.
    """
    if count < 2 or tokens < 16 or trials < 1 or top_k < 0:
        raise ValueError("--count must be at least 2, --tokens 16, --trials 1 and --top-k 0")
    if any(
        hidden(os.fspath(name)) != os.fspath(name) and not Path(name).exists()
        for name in (model, judge)
        if name
    ):
        raise ValueError("a model's name looks like a secret, so it is not sent to the hub")
    temperatures = [temperatures] if isinstance(temperatures, int | float) else list(temperatures)
    is_full = not (schemes or own_schemes or temperatures or stages or attacks)
    if model is None and is_full:
        judge = judge or plan.JUDGE
    files = [prompts] if isinstance(prompts, str | os.PathLike) else prompts
    available, human = read_prompts([Path(file) for file in files])
    if len(available) < 2:
        raise ValueError("an interval needs at least 2 different prompts: add more")
    chosen_stages = plan.choose_stages(stages or (plan.STAGES if is_full else plan.QUICK_STAGES))
    arms = plan.choose_arms(schemes, own_schemes, temperatures)
    work = plan.Plan(arms, plan.choose_attacks(attacks), chosen_stages, tokens, top_k, trials)

    from .model import Model
    from .stages import run_stages
    from .study import Study

    writer = Model(os.fspath(model or plan.WRITER), device)
    scorer = Model(os.fspath(judge), device) if judge else None
    study = Study(work, writer, scorer, available[:count], human, Path(out))
    rows = answer_rows.complete(run_stages(study))
    answer_rows.write(Path(out) / "answers.jsonl", rows)
    write_report(rows, out)
    return rows


@hides_secrets
def write_report(rows: Iterable[Row] | PathLike, out: PathLike) -> Path:
    """Makes report.html, report.json and plots/ from rows alone, or from an answers.jsonl."""
    given = answer_rows.read(Path(rows)) if isinstance(rows, str | os.PathLike) else rows

    from . import plots, report, summary

    results, folder = summary.summarise(answer_rows.complete(given)), Path(out)
    (folder / "plots").mkdir(parents=True, exist_ok=True)
    write_whole(folder / "report.json", json.dumps(results, indent=1, allow_nan=False))
    pictures = plots.draw_all(results)
    for name in plots.PLOTS:
        path = folder / "plots" / f"{name}.svg"
        if name in pictures:
            write_whole(path, pictures[name])
        else:
            path.unlink(missing_ok=True)  # It would pass for a plot of this run.
    write_whole(folder / "report.html", report.page(results, pictures))
    return folder / "report.html"
