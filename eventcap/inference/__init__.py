"""From a bundle, and videos or stored features, to the events that people read."""
