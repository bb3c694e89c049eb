"""What the stages of Wu et al. share."""
