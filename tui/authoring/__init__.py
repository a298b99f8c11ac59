"""For those who write scenarios and plugins: files to start from, a catalogue of plugins, and a schema."""
