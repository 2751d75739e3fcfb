"""What everything else stands on: errors, findings, limits and files. It knows no task."""
