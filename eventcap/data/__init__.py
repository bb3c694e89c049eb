"""Annotations, the feature store and text."""
