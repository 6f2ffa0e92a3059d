"""Both papers' methods for any numeric table."""
