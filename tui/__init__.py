"""The command line, the app and reports."""
