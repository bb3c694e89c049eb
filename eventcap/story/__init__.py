"""Our own recipes: the events and sentences with the highest expected score."""
