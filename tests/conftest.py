import os
import sysconfig
from functools import partial

import pytest

# The commands and build tools of this environment, even when it has not been activated.
os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
os.environ["MPLBACKEND"] = "agg"


@pytest.fixture
def quick_fits(monkeypatch):
    """For tests that simulate hundreds of fits and need no certainties."""
    import sbmkit

    monkeypatch.setattr(sbmkit, "fit", partial(sbmkit.fit, runs=1, sweeps=5))


def pytest_addoption(parser):
    parser.addoption(
        "--sanitize", action="store_true", help="run the C++ tests under ASan and UBSan"
    )
    parser.addoption(
        "--cpp-build", help="pip's build folder, to be reconfigured so that its objects are reused"
    )


def pytest_collection_modifyitems(items):
    """These take longest, and would otherwise run alone after the other workers end."""
    items.sort(key=lambda item: item.path.name not in ("test_cpp.py", "test_docs.py"))
