"""Where the lessons and data are: inside the package once installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent

LESSONS = _ROOT / "lessons"
DATASETS = _ROOT / "datasets"
