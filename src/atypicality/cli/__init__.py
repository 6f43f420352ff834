"""The command: one module a command, which parses, calls the library and prints."""
