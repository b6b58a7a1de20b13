EXTRA_DIST += docs/prometheus.md docs/reports.md
EXTRA_DIST += docs/remote.md
EXTRA_DIST += docs/database.md
EXTRA_DIST += docs/viewer.md
