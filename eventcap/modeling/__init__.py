"""What all models share: saving, inputs, layers, the device."""
