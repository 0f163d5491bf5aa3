"""Which finger and session each of a user's images shows."""
