"""Exercises: what each lesson asks, and how answers are checked.

The same records drive `check` in a notebook, the grader and the tests.
"""
