"""From standings to the files of a static site."""
