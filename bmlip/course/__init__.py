"""From solutions to lessons, to a student's folder, and to nbgrader."""
