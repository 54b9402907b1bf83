"""Generated people: who they are, what their faces do, and what they wear."""
