# The `wheelgate-lief` target: the module through which the program calls LIEF. See src/binary/lief/module.h.
option(WHEELGATE_LIEF "Build with LIEF. Without it, the rules that need it leave their audit incomplete." ON)
if(NOT WHEELGATE_LIEF)
  return()
endif()

# LIEF's own CMake package asks for the headers of libraries that it only uses inside.
find_path(LIEF_INCLUDE_DIR LIEF/LIEF.hpp REQUIRED)
find_library(LIEF_LIBRARY LIEF REQUIRED)

add_library(wheelgate-lief MODULE src/binary/lief/module.cpp)
set_target_properties(wheelgate-lief PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(wheelgate-lief PRIVATE src)
target_include_directories(wheelgate-lief SYSTEM PRIVATE ${LIEF_INCLUDE_DIR})
target_link_libraries(wheelgate-lief PRIVATE ${LIEF_LIBRARY})
target_link_options(wheelgate-lief PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--no-undefined>)

# Nearly all of its code is from LIEF's headers, and shares objects with a library that is not instrumented.
if(WHEELGATE_SANITIZE)
  target_compile_options(wheelgate-lief PRIVATE -fno-sanitize=all)
  target_link_options(wheelgate-lief PRIVATE -fno-sanitize=all)
endif()
