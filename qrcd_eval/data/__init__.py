"""QRCD: pairs, gold files, the catalog of splits and their download."""
