"""Markdown with live numbers, to HTML and LaTeX."""
