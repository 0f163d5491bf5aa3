"""From a raw image to an aligned finger region."""
