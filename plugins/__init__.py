"""The built-in plugins. Each is registered by entry point, as a stranger's would be."""
