# Tracy's CMake targets, on libprof: for find_package(Tracy), with -DTracy_DIR=this folder.
if(NOT TARGET TracyClient)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(LIBPROF_TRACY REQUIRED IMPORTED_TARGET GLOBAL libprof-tracy)
    add_library(TracyClient INTERFACE IMPORTED GLOBAL)
    target_link_libraries(TracyClient INTERFACE PkgConfig::LIBPROF_TRACY)
    add_library(Tracy::TracyClient ALIAS TracyClient)
endif()
