"""What is trained: the networks of Qin & Wang 2019, and the fusions of Qin et al. 2013."""
