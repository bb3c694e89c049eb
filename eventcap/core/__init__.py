"""What every part needs: errors, typed settings, safe files, progress bars, the device."""
