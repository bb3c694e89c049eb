"""Models that write a sentence for a span."""
