"""Which version of a method made a template or a threshold. Those of another version do not carry over."""

from fvlib.methods.elastic_ridges import ELASTIC_RIDGES
from fvlib.methods.method import Method

# Raise a method's number whenever the same images would give other distances. tests/test_galleries.py holds
# each to its distances.
VERSIONS = {ELASTIC_RIDGES: 2}
FIRST = "1"  # of every other method, and of all that fvlib stored before it recorded versions


def method_version(method: Method) -> str:
    return "+".join(str(VERSIONS.get(part.detector, FIRST)) for part in method.parts or [method])
