# The `placeholders` target: small libraries that take the place of large, unused ones in wheelgate's own packages.
# Each has the file name of the real one, and its source says why it is there.
add_custom_target(placeholders)

find_file(ICU_VERSION_HEADER unicode/uvernum.h)
if(NOT ICU_VERSION_HEADER)
  return()
endif()
file(STRINGS ${ICU_VERSION_HEADER} icu REGEX "^#define U_ICU_VERSION_MAJOR_NUM ")
string(REGEX MATCH "[0-9]+" icu ${icu})
if(WIN32)
  set(icu_file icudt${icu}.dll)
elseif(APPLE)
  set(icu_file libicudata.${icu}.dylib)
else()
  set(icu_file libicudata.so.${icu})
endif()

add_library(empty-icu-data SHARED EXCLUDE_FROM_ALL packaging/empty_icu_data.cpp)
target_compile_definitions(empty-icu-data PRIVATE ICU_DATA=icudt${icu}_dat)
target_link_options(empty-icu-data PRIVATE $<$<CXX_COMPILER_ID:GNU>:-s>)
set_target_properties(empty-icu-data PROPERTIES
  PREFIX "" OUTPUT_NAME ${icu_file} SUFFIX "" MACHO_COMPATIBILITY_VERSION ${icu} MACHO_CURRENT_VERSION ${icu}
  LIBRARY_OUTPUT_DIRECTORY placeholders RUNTIME_OUTPUT_DIRECTORY placeholders)
add_dependencies(placeholders empty-icu-data)
