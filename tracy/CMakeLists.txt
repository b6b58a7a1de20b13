# For a project that fetches Tracy, with -DFETCHCONTENT_SOURCE_DIR_TRACY=this folder.
include("${CMAKE_CURRENT_LIST_DIR}/TracyConfig.cmake")
