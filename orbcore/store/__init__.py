"""What is on disk. Each module owns one format, and describes it in its docstring."""
