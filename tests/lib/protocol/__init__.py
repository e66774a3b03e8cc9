"""Speaks the module's protocol as an outside program would, sharing nothing with the tool."""
