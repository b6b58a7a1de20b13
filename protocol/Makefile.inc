protocol_sources = \
	protocol/array.c protocol/array.h \
	protocol/map.c protocol/map.h \
	protocol/text.c protocol/text.h \
	protocol/utf8.c protocol/utf8.h

noinst_LTLIBRARIES += protocol/libprotocol.la
protocol_libprotocol_la_SOURCES = $(protocol_sources)
protocol_libprotocol_la_LIBADD = $(CJSON_LIBS) -lm
