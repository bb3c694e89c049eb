"""What all models share: saving, inputs, layers, batches."""
