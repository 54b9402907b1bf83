"""From a camera and lamps to one well exposed frame for each lamp."""
