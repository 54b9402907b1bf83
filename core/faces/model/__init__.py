"""The mean face, its grid and how it looks under any light."""
