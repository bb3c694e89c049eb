"""The sets that weak recipes borrow from: timed actions and highlights, and captioned images."""
