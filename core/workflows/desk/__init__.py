"""The front desk: checking visitors in, and what follows from a verdict."""
