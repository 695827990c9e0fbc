import os
import sysconfig

# The commands and build tools of this environment, even when it has not been activated.
os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
os.environ["MPLBACKEND"] = "agg"


def pytest_addoption(parser):
    parser.addoption(
        "--sanitize", action="store_true", help="run the C++ tests under ASan and UBSan"
    )
