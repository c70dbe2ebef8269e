"""Markdown with live numbers, read into the document tree."""
