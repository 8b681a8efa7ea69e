"""The sheet in which the instructor types marks for the written answers.

Rows are only ever added to it, so nothing typed can be lost.
"""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..exercises.catalogue import LESSONS
from .results import Result, digest, write_whole
from .spreadsheet import BOM, as_cell, as_csv

COLUMNS = ["id", "student", "lesson", "question", "max_mark", "mark", "comment"]
POINTS = {question.name: question.points for lesson in LESSONS for question in lesson.questions}
NUMBER = re.compile(r"\d*[.,]?\d+", re.ASCII)


class Typed(NamedTuple):
    mark: float | None = None
    comment: str = ""


def row_id(student: str, question: str) -> str:
    """A key that a spreadsheet leaves alone, as it would not a student called 007 or 1e3."""
    return f"r{digest(student, question)}"


class Sheet:
    def __init__(self, path: Path, students: Iterable[str]) -> None:
        """Read the sheet, if there is one. A fault raises ValueError, naming the line."""
        self.path, self.header, self.delimiter = path, COLUMNS, ","
        self.content = path.read_bytes() if path.exists() else b""
        self.typed: dict[str, Typed] = {}
        self.strays: list[int] = []  # lines with a mark for nobody in this class
        self._students = {as_cell(student).strip(): student for student in students}
        self._ids = {row_id(s, q): (s, q) for s in self._students.values() for q in POINTS}
        self._line = 1
        try:
            self._read(self.content.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            line = error.object[: error.start].count(b"\n") + 1
            raise ValueError(f'{path}, line {line}: not UTF-8. Save it as "CSV UTF-8".') from None
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}, line {self._line}: {error}. Nothing was changed.") from None

    def _read(self, text: str) -> None:
        first = re.search(r".*\w.*", text)
        if first is None:
            self.content = b""
            return
        self.delimiter = max(",;\t", key=first[0].count)
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=self.delimiter, strict=True)
        header: list[str] = []
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and header:
                if any(cells[len(header) :]):
                    raise ValueError("more cells than columns; put quotes around any with a comma")
                self._read_row(dict.fromkeys(header, "") | dict(zip(header, cells, strict=False)))
            elif any(cells):
                self.header = header = [cell.lower() for cell in cells]
                for name in ("student", "question", "mark", "comment"):
                    if header.count(name) != 1:
                        raise ValueError(f"expected a header with one column called {name!r}")
            self._line = reader.line_num + 1

    def _read_row(self, row: dict[str, str]) -> None:
        question, student = row["question"], self._students.get(row["student"])
        if question not in POINTS:
            raise ValueError(f"there is no question called {question!r}")
        key = row.get("id", "").lower() or row_id(student or "", question)
        owner, asked = self._ids.get(key, (None, question))
        # A spreadsheet saves 007 as 7, who may be another student.
        if asked != question or owner and student and owner.lstrip("0") != student.lstrip("0"):
            raise ValueError("its id is another row's. Was one column sorted on its own?")
        mark = None
        if row["mark"]:
            if not NUMBER.fullmatch(row["mark"]):
                raise ValueError(f"the mark {row['mark']!r} is not a number such as 2 or 1.5")
            mark = float(row["mark"].replace(",", "."))
            if mark > POINTS[question]:
                raise ValueError(f"the mark {row['mark']} is over the maximum, {POINTS[question]}")
            if self.delimiter == "," and row["mark"].isdigit() and row["comment"].isdigit():
                raise ValueError(
                    f"is the mark {row['mark']}.{row['comment']}? Write it with a point"
                )
        typed, before = Typed(mark, row["comment"]), self.typed.get(key, Typed())
        if typed != Typed() and owner is None:
            if student is not None or not row.get("id"):
                raise ValueError(f"its id or its student, {row['student']!r}, is not known")
            self.strays.append(self._line)
        if Typed() not in (typed, before) and typed != before:
            raise ValueError(f"{row['student']} has a different mark for {question} further up")
        self.typed[key] = before if typed == Typed() else typed

    def get(self, student: str, question: str) -> Typed:
        return self.typed.get(row_id(student, question), Typed())

    def add_rows(self, results: Iterable[Result]) -> None:
        """Add a row for each answer that has none, in the sheet's own columns and delimiter."""
        new = sorted((r.lesson, q, r.student) for r in results for q in r.answers)
        rows = [
            dict(zip(COLUMNS, [row_id(s, q), s, lesson, q, POINTS[q]], strict=False))
            for lesson, q, s in new
            if row_id(s, q) not in self.typed
        ]
        if rows or not self.content:
            content = self.content or BOM + as_csv([COLUMNS])
            content += b"" if content.endswith((b"\n", b"\r")) else b"\r\n"
            added = as_csv(
                ([row.get(name) for name in self.header] for row in rows), self.delimiter
            )
            write_whole(self.path, content + added)
