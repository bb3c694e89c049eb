"""The DVC stages: one file each, named as the stage and its block in params.yaml."""
