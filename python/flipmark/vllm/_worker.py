"""What the middleware asks of each worker, through vLLM's collective_rpc, between two steps."""

from typing import Any

from ._policy import operators_policy
from ._processor import Watermark


class AuditedWorker:
    """For --worker-extension-cls. A worker that has no processor gives None."""

    def flipmark_adopt(self, key_id: str) -> str | None:
        """Returns why not, or "". An exception would count as the worker's failure."""
        if not (processor := Watermark.latest and Watermark.latest()):
            return None
        policy = operators_policy()
        try:
            if key_id not in policy.keys:
                if (key := policy.read_key()).id != key_id:
                    return f"a worker's FLIPMARK_KEY holds the key {key.id}, and not {key_id}"
                processor.adopt(key)
        except (OSError, ValueError, RuntimeError) as error:
            return str(error)
        return ""

    def flipmark_report(self, ended: dict[str, list[list[int]]]) -> dict[str, Any] | None:
        """Takes each ticket's choices, and gives the log's fields for those served here."""
        if not (processor := Watermark.latest and Watermark.latest()):
            return None
        return {ticket: processor.responses.report(ticket, ids) for ticket, ids in ended.items()}
