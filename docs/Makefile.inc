EXTRA_DIST += docs/prometheus.md docs/reports.md
