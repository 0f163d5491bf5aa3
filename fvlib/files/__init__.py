"""Reading and writing files: whole or not at all, in any usual encoding, and out of git's sight."""
