"""An evaluator of the vendors' own tables, which shares nothing with the tool's models."""
