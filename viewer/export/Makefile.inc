viewer_libviewer_la_SOURCES += \
	viewer/export/alert_line.c viewer/export/alert_line.h \
	viewer/export/console.c viewer/export/console.h \
	viewer/export/differences.c viewer/export/differences.h \
	viewer/export/exposition.c viewer/export/exposition.h \
	viewer/export/grid.c viewer/export/grid.h \
	viewer/export/html/charts.c \
	viewer/export/html/findings.c \
	viewer/export/html/html.h \
	viewer/export/html/page.c \
	viewer/export/html/style.c \
	viewer/export/html/tree.c \
	viewer/export/http.c viewer/export/http.h \
	viewer/export/json.c viewer/export/json.h \
	viewer/export/metric_families.c viewer/export/metric_families.h \
	viewer/export/metrics.c viewer/export/metrics.h \
	viewer/export/report.c viewer/export/report.h \
	viewer/export/report_csv.c \
	viewer/export/report_folded.c \
	viewer/export/report_json.c viewer/export/report_json.h \
	viewer/export/report_json_samples.c \
	viewer/export/report_trace.c \
	viewer/export/series_budget.c viewer/export/series_budget.h \
	viewer/export/shifts.c viewer/export/shifts.h
