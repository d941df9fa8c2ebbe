from fairviz.plotting.cards import Card, gap_card, headline, metric_card, three_gaps  # noqa: F401
from fairviz.plotting.sentences import setting_sentence, trade_sentence  # noqa: F401


def method_words(options: object) -> str:
    return f"{options.loss} loss"  # type: ignore[attr-defined]
