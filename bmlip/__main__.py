"""`python -m bmlip`, for when the `bmlip` command is not on the path."""

from .cli import app

if __name__ == "__main__":
    app(prog_name="bmlip")
