"""How large an input may be. docs/scoring/runs.md states these limits for users."""

MAX_BYTES = 256 * 2**20
"""Of a file, a download, or a run once it is unpacked."""
TOO_LARGE = "it is larger than the limit of 256 MiB"
MAX_ANSWERS = 500_000
"""In one run. The largest split at its full cut-off has about 10,000."""
MAX_JSON_VALUES = 3_200_000
"""In one run file, counted before it is parsed. The largest run in the organisers' format stays below it."""
MAX_FINDINGS = 20_000
"""Of one code, in one run. Further ones are only counted."""
