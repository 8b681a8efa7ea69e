"""Marking a class. `grade.py` reads from top to bottom as the whole procedure."""
