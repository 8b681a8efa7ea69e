"""The command line. Each command imports what it needs, so that --help is instant."""

import atexit
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

app = typer.Typer(
    help="A Jupyter course on Gaussian mixtures: EM and variational Bayes.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
export = typer.Typer(help="Write the course for another tool.", no_args_is_help=True)
app.add_typer(export, name="export")


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


@app.command()
def start(
    folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("bmlip-course"),
    launch: Annotated[bool, Option(help="Open JupyterLab.")] = True,
) -> None:
    """Copy the lessons to DIR and open JupyterLab. Your work is never overwritten."""
    from .course import start as course

    with _plain_errors():
        added = course.lay_out(folder)
    typer.echo(f"{len(added)} lessons added to {folder}. Begin with 00_start_here.ipynb.")
    if launch:
        raise typer.Exit(course.launch(folder))


@app.command()
def build(
    check: Annotated[bool, Option("--check", help="Write nothing; fail if stale.")] = False,
) -> None:
    """In a checkout: generate lessons/ from solutions/."""
    from .course.build import build

    with _plain_errors():
        stale = build(Path(), check)
        if check and stale:
            raise ValueError(f"Stale: {', '.join(map(str, stale))}. Run `bmlip build`.")
    typer.echo("\n".join(f"Wrote {path}" for path in stale) or "Everything is up to date.")


@app.command()
def grade(
    submissions: Annotated[Path, Argument(help="A folder or a zip of notebooks.")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the marks and feedback go.")],
    seconds: Annotated[float, Option(min=0.1, help="Time for each cell or answer.")] = 10,
    memory: Annotated[int, Option(min=50, help="Megabytes for each submission.")] = 1000,
    output: Annotated[int, Option(min=1, help="Megabytes of output for each cell.")] = 5,
    jobs: Annotated[int | None, Option(min=1, help="At once. [default: all cores]")] = None,
    unconfined: Annotated[
        bool, Option("--unconfined", help="Run student code with all of your own rights.")
    ] = False,
) -> None:
    """Mark a class: writes grades.csv, feedback pages, a report and the written answers."""
    from .grading.grade import grade_class
    from .grading.job import Limits
    from .grading.processes import stop_helpers

    atexit.register(stop_helpers)
    with _plain_errors():
        limits = Limits(seconds, memory, output, confined=not unconfined)
        typer.echo(grade_class(submissions, out, limits, jobs))


@export.command()
def nbgrader(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """In a checkout: write nbgrader source notebooks to DIR/source/."""
    from .course.export import export_nbgrader

    with _plain_errors():
        paths = export_nbgrader(Path(), folder)
    typer.echo(f"Wrote {len(paths)} notebooks to {folder / 'source'}.")
