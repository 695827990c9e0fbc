from . import attributes as attributes
from . import belief as belief
from . import canonical as canonical
from . import files as files
from . import fit as fit
from . import formats as formats
from . import graphs as graphs
from . import metrics as metrics
from . import network as network
from . import noise as noise
from . import paths as paths
from . import strengths as strengths
from . import sweep as sweep

version: str

def uses_avx2() -> bool: ...
