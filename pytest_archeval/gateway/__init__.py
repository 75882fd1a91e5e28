"""Every call of a model: its limits, retries, price and record."""
