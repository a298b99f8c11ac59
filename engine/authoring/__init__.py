"""For those who write scenarios and plugins: files to start from, a schema for editors, and checks."""
