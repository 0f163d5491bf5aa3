"""The learned method of Qin & Wang 2019. Only `networks`, `training` and `inference` import torch."""
