"""The seven hand-crafted vein detectors."""
