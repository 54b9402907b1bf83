"""The Scan page: any object or face, with no name and no gallery."""
