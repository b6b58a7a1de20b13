# What the library needs too. It only writes summaries.
protocol_sources = \
	protocol/address.c protocol/address.h \
	protocol/blame.c \
	protocol/column_list.h \
	protocol/containers/array.c protocol/containers/array.h \
	protocol/containers/heap.h \
	protocol/containers/keyed.h \
	protocol/containers/map.c protocol/containers/map.h \
	protocol/containers/text.c protocol/containers/text.h \
	protocol/containers/utf8.c protocol/containers/utf8.h \
	protocol/encode.c protocol/codec.h \
	protocol/figures.c protocol/figures.h \
	protocol/health.c \
	protocol/histogram.c protocol/histogram.h \
	protocol/kinds.c protocol/kinds.h \
	protocol/layout.c protocol/layout.h \
	protocol/loops.c \
	protocol/pid_space.c protocol/pid_space.h \
	protocol/report/causes.c \
	protocol/report/column.c protocol/report/column.h \
	protocol/report/findings.c protocol/report/findings.h \
	protocol/report/heading.c protocol/report/heading.h \
	protocol/report/notable.c protocol/report/notable.h \
	protocol/report/slowdown.c protocol/report/slowdown.h \
	protocol/report/stacks.c \
	protocol/report/stall.c protocol/report/stall.h \
	protocol/report/stand_in.c protocol/report/stand_in.h \
	protocol/report/table.c protocol/report/table.h \
	protocol/report/table_layout.c protocol/report/table_layout.h \
	protocol/report/unit.c protocol/report/unit.h \
	protocol/rows.c protocol/rows.h \
	protocol/rows_flat.c \
	protocol/rows_functions.c \
	protocol/rows_gain.c \
	protocol/rows_time.c \
	protocol/socket_dir.c protocol/socket_dir.h \
	protocol/summary.c protocol/summary.h \
	protocol/wait_name.c protocol/wait_name.h

noinst_LTLIBRARIES += protocol/libprotocol.la
protocol_libprotocol_la_SOURCES = $(protocol_sources) \
	protocol/containers/heap.c \
	protocol/decode.c \
	protocol/validate.c
protocol_libprotocol_la_LIBADD = $(CJSON_LIBS) -lm
dist_pkgdata_DATA = protocol/summary.schema.json
