from .place import Compute as Compute
