"""Users' text, made safe for Streamlit's Markdown."""

import re


def plain(text: str) -> str:
    """Escape every mark. An invisible joiner also stops links and emoji, which are found after escapes."""
    joined = re.sub(r"(?<=:)(?=[^\s\d])|(?<=www)(?=\.)|(?<=@)", "\u2060", " ".join(text.split()), flags=re.I)
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", joined)
