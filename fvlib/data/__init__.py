"""Where images come from: files, folder layouts, manifests and the synthetic generator."""
