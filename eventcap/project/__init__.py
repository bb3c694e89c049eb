"""Making and checking a DVC project: profiles, `init`, the stages' code dependencies."""
