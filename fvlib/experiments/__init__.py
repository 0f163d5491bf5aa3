"""Methods compared on a dataset: who trains, who is scored, and with which pairs."""
