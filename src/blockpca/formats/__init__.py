"""Users' files, in and out. No other package knows what they look like."""
