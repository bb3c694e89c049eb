"""The commands of the CLI, one a file. Each imports its heavy parts when it runs."""
