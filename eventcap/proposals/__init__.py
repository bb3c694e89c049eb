"""Models that find where events are."""
