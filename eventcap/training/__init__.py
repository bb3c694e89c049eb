"""The one training set-up."""
