"""Scores for captions, proposals and retrieval. Nothing here imports torch."""
