"""The built-in plugins. They arrive through the entry point group, like any other."""
