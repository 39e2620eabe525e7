# The compilers are GCC and Clang, which on Windows may be clang-cl. The code uses their vector types.
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "wheelgate needs clang-cl in place of cl. Pass -DCMAKE_CXX_COMPILER=clang-cl.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Designated initialisers leave fields at their defaults all over.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:$<IF:$<BOOL:${MSVC}>,/W4,-Wall>>
                    "$<$<COMPILE_LANGUAGE:CXX>:-Wextra;-Wshadow;-Wno-missing-field-initializers>")
# GCC 15 reports the first falsely for vectors of strings made from braced lists. It reports the second because it takes
# the sources of a folder that is compiled as one file for headers.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-free-nonheap-object;-Wno-subobject-linkage>")
# Each host then computes the same bytes: Arm's `char` has no sign, and its compilers fuse multiplication and addition.
if(NOT MSVC AND NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsigned-char;-ffp-contract=off>")
endif()

if(WIN32)
  add_compile_definitions(NOMINMAX WIN32_LEAN_AND_MEAN _CRT_SECURE_NO_WARNINGS)
  # The main thread gets as much stack as on other hosts, and the manifest makes UTF-8 the code page.
  set(manifest ${PROJECT_SOURCE_DIR}/src/platform/windows.manifest)
  if(MSVC)
    add_link_options(/STACK:8388608)
  else()
    add_link_options(LINKER:--stack,8388608 -static)
    enable_language(RC)
    file(CONFIGURE OUTPUT manifest.rc CONTENT "1 24 \"${manifest}\"\n")
    set(manifest ${PROJECT_BINARY_DIR}/manifest.rc)
  endif()
endif()

# zig, which cross-builds for macOS, cannot link a bundle. dlopen takes a library just as well.
if(APPLE AND CMAKE_CROSSCOMPILING)
  set(CMAKE_SHARED_MODULE_CREATE_CXX_FLAGS "${CMAKE_SHARED_LIBRARY_CREATE_CXX_FLAGS}")
  # That build is not optimised, and its symbols and unused code would double its size.
  add_link_options(-s LINKER:-dead_strip)
endif()
