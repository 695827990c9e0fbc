"""What differs between operating systems is in one file for each language."""

import re

import pytest
from pages import ROOT

# The standard headers of C++ have no suffix.
CPP = re.compile(
    r"#\s*include <(?!pybind11/|doctest/|immintrin)[\w/]+\.h>"
    r"|\b(_WIN32|_WIN64|_MSC_VER|__MINGW\w+|__APPLE__|__linux__|__unix__|__GLIBC__)\b"
    r"|(?m:^ *)thread_local (?!auto& )"  # See platform::new_for_thread.
)
PYTHON = re.compile(
    r"\b(import|from) (fcntl|msvcrt|resource|termios|pty|pwd|grp|winreg|_winapi|posix)\b"
    r"|\bsys\.platform\b|\bos\.(name|fork|uname|sched_\w+|gete?uid|mkfifo)\b"
    r"|\bsignal\.(SIG(ALRM|KILL|PIPE|HUP)|setitimer|alarm)\b|[\"']/(dev|proc|tmp)\b"
)


@pytest.mark.parametrize(
    ("files", "pattern", "home"),
    [
        ("cpp/**/*.[ch]pp", CPP, ["cpp/src/support/platform.cpp"]),
        ("tests/cpp/*.[ch]pp", CPP, []),
        ("python/**/*.py", PYTHON, ["python/sbmkit/_platform.py"]),
    ],
    ids=["C++", "C++ tests", "Python"],
)
def test_one_file_knows_the_operating_system(files, pattern, home):
    found = [path for path in ROOT.glob(files) if pattern.search(path.read_text("utf-8"))]
    assert [path.relative_to(ROOT).as_posix() for path in found] == home
