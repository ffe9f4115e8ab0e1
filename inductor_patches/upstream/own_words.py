"""Keeps a person's words apart from the generated ones, as upstream's AI policy asks."""

from __future__ import annotations

import re
from dataclasses import dataclass


COMMENTARY = "Submitter's commentary"
GENERATED = "AI-generated description"
PROMPT = (
    "<!-- In your own words: why this matters to you, and what you have checked. -->"
)

# The two are headings in a text, and labels in a commit message.
_COMMENTARY = re.compile(
    rf"^(?:## )?{COMMENTARY}:?[ \t]*$(.*?)^(?:## )?{GENERATED}:?[ \t]*$",
    re.MULTILINE | re.DOTALL,
)
_FIXES = re.compile(r"^Fixes #(\d+)\b", re.MULTILINE)


@dataclass(frozen=True)
class OwnWords:
    commentary: str = ""
    issues: tuple[str, ...] = ()  # the numbers after `Fixes #`

    @staticmethod
    def parse(text: str) -> OwnWords:
        """From a text or a commit message."""
        text = text.replace("\r\n", "\n")
        found = _COMMENTARY.search(text)
        commentary = found[1].replace(PROMPT, "").strip() if found else ""
        return OwnWords(commentary, tuple(_FIXES.findall(_COMMENTARY.sub("", text))))

    def sections(self, disclosure: str) -> list[str]:
        """The person's part of a text, and the start of the generated part."""
        own = self.commentary or PROMPT
        return [f"## {COMMENTARY}", own, f"## {GENERATED}", disclosure]
