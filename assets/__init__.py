"""Icons, printable targets and the fitted face model."""
