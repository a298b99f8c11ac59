"""A trial as an animated GIF: which moments are shown, how characters become pixels, and the file itself."""
