"""CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable
from typing import Any

BOM = b"\xef\xbb\xbf"  # without it, Excel does not read UTF-8


def as_cell(value: Any) -> str:
    """A value as text that a spreadsheet will not run as a formula."""
    if isinstance(value, int | float):
        return f"{value:g}"
    text = (value or "").replace("\0", "")
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def as_csv(rows: Iterable[Iterable[Any]], delimiter: str = ",") -> bytes:
    text = io.StringIO()
    # Quoted, so that a spreadsheet which splits at semicolons finds no formula inside a name.
    for row in ([as_cell(value) for value in row] for row in rows):
        risky = any(sign in cell for cell in row for sign in ";\t")
        quoting = csv.QUOTE_ALL if risky else csv.QUOTE_MINIMAL
        csv.writer(text, delimiter=delimiter, quoting=quoting).writerow(row)  # type: ignore[arg-type]
    return text.getvalue().encode(errors="replace")
