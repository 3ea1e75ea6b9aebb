"""An attack of your own: python -m flipmark.eval --attack examples/eval_attack.py:drop_articles"""

import re


def drop_articles(text: str) -> str:
    return re.sub(r"\b(?:the|an?) ", "", text, flags=re.IGNORECASE)
