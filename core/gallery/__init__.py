"""The encrypted file of enrolled people."""
