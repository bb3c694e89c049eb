"""What the stages that evaluate and report share."""
