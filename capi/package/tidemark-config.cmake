# Gives the targets tidemark::tidemark (shared) and tidemark::static.
if(NOT TARGET tidemark::tidemark)
  get_filename_component(_tidemark_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(tidemark::tidemark SHARED IMPORTED)
  set_target_properties(tidemark::tidemark PROPERTIES
    IMPORTED_LOCATION "${_tidemark_prefix}/lib/@SHARED@"
    INTERFACE_INCLUDE_DIRECTORIES "${_tidemark_prefix}/include")
  add_library(tidemark::static STATIC IMPORTED)
  set_target_properties(tidemark::static PROPERTIES
    IMPORTED_LOCATION "${_tidemark_prefix}/lib/libtidemark.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_tidemark_prefix}/include"
    INTERFACE_LINK_LIBRARIES "@LIBRARIES@")
endif()
