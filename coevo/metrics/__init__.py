"""From played episodes to figures: rows, intervals and the cross-play table."""
