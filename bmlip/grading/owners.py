"""Work out from its path whose a file is."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from .download import File

MOODLE = re.compile(r"(?P<student>.+?)_assignsubmission_")
BRIGHTSPACE = re.compile(r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<rest>.+)")
BRIGHTSPACE_TIME = re.compile(r"([A-Z][a-z]{2})\w* (\d+), (\d{4}) (\d{1,2})[:_]?(\d\d) ?([AP]M)")
CANVAS = re.compile(r"(?P<name>\D[^_]*?)(?:_late)?_(?P<id>\d+)_(?P<upload>\d+)_(?P<rest>.+)", re.I)
# Names that people give to their work and to a class's folder, rather than to themselves.
WORK = re.compile(
    r"0\d_|(?<![a-z])(lessons?|assignment|homework|hw|lab|ps|notebook|untitled|attempt|draft|final"
    r"|old|new|copy|v|work|solutions?|answers?|bmlip|em|vb)(?![a-z])",
    re.I,
)
CLASS = re.compile(r"submissions|submitted|downloads?|class|students", re.I)
CODE = (".ipynb", ".py", ".zip")


class Owner(NamedTuple):
    student: str
    upload: float | None = None  # rises with each upload; None outside a learning platform


def _stem(name: str) -> str:
    path = PurePosixPath(name)
    return path.stem if path.suffix.lower() in CODE else name


def _on_platform(name: str) -> Owner | None:
    """Platforms give a number as well as a name, which keeps namesakes apart."""
    if match := MOODLE.match(name):
        return Owner(match["student"], 0)
    if match := BRIGHTSPACE.match(name):
        upload = 0.0
        if time := BRIGHTSPACE_TIME.search(match["rest"]):
            try:
                upload = datetime.strptime(" ".join(time.groups()), "%b %d %Y %I %M %p").timestamp()
            except ValueError:
                upload = 0.0  # a month in another language: the files' own dates decide
        return Owner(f"{match['name']}_{match['id']}", upload)
    if (match := CANVAS.match(name)) and not WORK.fullmatch(match["name"].rstrip("0123456789")):
        return Owner(f"{match['name']}_{match['id']}", int(match["upload"]))
    return None


def look_like_people(names: set[str]) -> bool:
    """Whether the names of a folder's contents suggest several students, not one's attempts."""
    stems = {_stem(name) for name in names}
    people = [stem for stem in stems if _on_platform(stem) or not WORK.search(stem)]
    return len(people) > max(1, len(stems) / 2)


def _wrapping(files: Sequence[File]) -> int:
    """How many folders wrap the whole class, as when it was zipped from outside."""
    paths, depth = [f.parts for f in files if f.path.lower().endswith(CODE)], 0
    found = 0
    while len({p[depth] for p in paths}) == 1 and all(len(p) > depth + 1 for p in paths):
        folder, inside = paths[0][depth], {p[depth + 1] for p in paths}
        if _on_platform(folder):
            return depth
        depth += 1
        on_platform = all(map(_on_platform, inside))
        if CLASS.fullmatch(_stem(folder)) or look_like_people(inside) or on_platform:
            found = depth
            if len(inside) > 1:
                break
    return found


def find_owners(files: Sequence[File]) -> list[Owner | None]:
    """The owner of each file, or None for one that is nobody's, such as a platform's index."""
    depth = _wrapping(files)
    # Canvas numbers every upload. If different files share a number, it means something else.
    uploads = defaultdict(set)
    for file in files:
        if len(file.parts) > depth and (match := CANVAS.match(_stem(file.parts[depth]))):
            uploads[_on_platform(match[0])].add(re.sub(r"-\d+$", "", match["rest"]))

    def owner(parts: tuple[str, ...]) -> Owner | None:
        if not parts:
            return None
        platform = _on_platform(parts[0])
        if platform and len(uploads[platform]) < 2:
            return platform
        is_students = len(parts) > 1 or parts[0].lower().endswith(CODE)
        return Owner(_stem(parts[0])) if is_students else None

    return [owner(file.parts[depth:]) for file in files]
