"""The SQLCipher file under a gallery: its key, tables and transactions."""
