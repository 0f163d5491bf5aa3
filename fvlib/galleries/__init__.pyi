from .gallery import Candidate as Candidate, Gallery as Gallery
