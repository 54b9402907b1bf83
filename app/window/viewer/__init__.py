"""The views of a scan that the Scan and Gallery pages share."""
