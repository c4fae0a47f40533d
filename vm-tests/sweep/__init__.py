"""Acts on every control of apps that we did not write, and compares each reply with what the app saw."""
