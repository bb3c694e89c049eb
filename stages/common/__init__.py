"""What stages share: paths, params and the prepared data."""
