# What the library needs too. It only writes summaries.
protocol_sources = \
	protocol/array.c protocol/array.h \
	protocol/column.c protocol/column.h \
	protocol/encode.c protocol/codec.h \
	protocol/figures.c protocol/figures.h \
	protocol/findings.c protocol/findings.h \
	protocol/histogram.c protocol/histogram.h \
	protocol/layout.c protocol/layout.h \
	protocol/map.c protocol/map.h \
	protocol/pid_space.c protocol/pid_space.h \
	protocol/rows.c protocol/rows.h \
	protocol/socket_dir.c protocol/socket_dir.h \
	protocol/summary.c protocol/summary.h \
	protocol/table.c protocol/table.h \
	protocol/text.c protocol/text.h \
	protocol/utf8.c protocol/utf8.h

noinst_LTLIBRARIES += protocol/libprotocol.la
protocol_libprotocol_la_SOURCES = $(protocol_sources) \
	protocol/decode.c \
	protocol/validate.c protocol/validate.h
protocol_libprotocol_la_LIBADD = $(CJSON_LIBS) -lm
dist_pkgdata_DATA = protocol/summary.schema.json
