"""The document tree as a PDF, set by Typst.

Everything is written in Typst's code mode, where a user's text can stand only as a string. elements.typ defines the
functions that are called, and templates/report.typ is the frame.
"""
