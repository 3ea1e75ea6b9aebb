"""Marks what vLLM serves.

FLIPMARK_KEY=my.key vllm serve MODEL --logits-processors flipmark.vllm:Watermark

For a log, metrics and new keys without a restart, add:

--middleware flipmark.vllm.Audit --worker-extension-cls flipmark.vllm.AuditedWorker
"""

from ._middleware import Audit
from ._processor import Watermark
from ._worker import AuditedWorker

__all__ = ["Audit", "AuditedWorker", "Watermark"]
