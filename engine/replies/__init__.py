"""Answers a message as people have answered messages like it."""
