"""Reads what was said while the bot was not listening."""
