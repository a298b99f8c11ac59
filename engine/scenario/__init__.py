"""From TOML to a plain scenario: files, overlays, the model and the additions."""
