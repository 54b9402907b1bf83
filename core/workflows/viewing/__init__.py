"""Looking at a scan and measuring it, at any size of scan and of screen."""
