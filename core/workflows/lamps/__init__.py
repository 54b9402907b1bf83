"""What the faces at a rig show of its lamps."""
