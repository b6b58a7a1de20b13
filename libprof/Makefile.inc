include_HEADERS = libprof/prof.h
