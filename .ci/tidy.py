"""Runs clang-tidy on every C++ source. The argument is a folder with compile_commands.json.

Most of the time for one file goes into the headers of other libraries, so similar files are read
together. A group that fails, perhaps only because two files use one private name, is halved until
the fault shows in a single file.
"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import NamedTemporaryFile

ROOT = Path(__file__).resolve().parent.parent
# Under Clang doctest would name tests by their line, which repeats from file to file.
CLANG_TIDY = [
    "clang-tidy",
    "--quiet",
    "-p",
    sys.argv[1],
    "--extra-arg=-DDOCTEST_COUNTER=__COUNTER__",
]


def group_of(source: Path) -> tuple[object, ...]:
    text = source.read_text()
    # clang-tidy looks for unused using-declarations only in the file that it is given.
    if re.search(r"^using [\w:]+;", text, re.MULTILINE):
        return (source,)
    return source.parent, *re.findall(r"^using namespace .*", text, re.MULTILINE)


def passes(sources: list[Path]) -> bool:
    first, *others = sources
    with NamedTemporaryFile("w", suffix=".hpp") as header:
        for other in others:
            print(f'#include "{other}"  // NOLINT(bugprone-suspicious-include)', file=header)
        header.flush()
        command = [*CLANG_TIDY, f"--extra-arg=-include{header.name}", first]
        done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode == 0:
        return True
    if not others:
        print(done.stdout + done.stderr, flush=True)
        return False
    half = len(sources) // 2
    return passes(sources[:half]) & passes(sources[half:])


groups = defaultdict(list)
for folder in ("cpp", "tests", "bench"):
    for source in sorted((ROOT / folder).rglob("*.cpp")):
        groups[group_of(source)].append(source)
with ThreadPoolExecutor(os.process_cpu_count()) as pool:
    sys.exit(0 if all(list(pool.map(passes, groups.values()))) else 1)
