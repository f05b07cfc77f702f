"""One module for each section. Each has `run(settings, report)`, and opens with its summary."""
