"""Captions without training: change points in image features, and a video-language model."""
