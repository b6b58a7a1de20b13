# In a folder of their own, so that they never take the place of an installed Tracy's.
tracydir = $(includedir)/libprof-tracy
tracy_publicdir = $(tracydir)/tracy
tracy_clientdir = $(tracydir)/client
tracy_commondir = $(tracydir)/common

tracy_HEADERS = tracy/prof_tracy.h
tracy_public_HEADERS = \
	tracy/tracy/Tracy.hpp \
	tracy/tracy/TracyC.h \
	tracy/tracy/TracyCUDA.hpp \
	tracy/tracy/TracyLua.hpp \
	tracy/tracy/TracyOpenCL.hpp \
	tracy/tracy/TracyOpenGL.hpp \
	tracy/tracy/TracyVulkan.hpp
tracy_client_HEADERS = \
	tracy/client/TracyLock.hpp \
	tracy/client/TracyProfiler.hpp \
	tracy/client/TracyScoped.hpp \
	tracy/client/prof_tracy_c.h
tracy_common_HEADERS = tracy/common/TracyColor.hpp tracy/common/TracySystem.hpp

pkgconfig_DATA += libprof-tracy.pc

tracy_cmakedir = $(datadir)/libprof-tracy
dist_tracy_cmake_DATA = tracy/CMakeLists.txt tracy/TracyConfig.cmake
