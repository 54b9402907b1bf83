"""The default method: shape and appearance, fused."""
