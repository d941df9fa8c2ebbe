"""What a fitted rule does on rows: gaps, costs, intervals and advice."""
