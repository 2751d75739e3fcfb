"""Arabic text: cleaning, prefix stripping and segmenters."""
