"""The transformer reader. Only this package needs the `baselines` extra."""
