"""Reference systems for QRCD. The `baselines` command is the interface; the modules are internal."""
