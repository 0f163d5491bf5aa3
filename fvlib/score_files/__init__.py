"""Score files and trial lists. Higher is more alike there, so a score is minus a distance."""
