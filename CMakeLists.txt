cmake_minimum_required(VERSION 3.25)
project(wheelgate VERSION 0.1.0 LANGUAGES CXX)

option(WHEELGATE_TESTS "Build the unit tests and the tests' probes" ON)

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
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# GCC 15 reports this falsely for vectors of strings made from braced lists.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-free-nonheap-object>)
# GCC takes the sources of a folder that is compiled as one file for headers.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

include(cmake/Dependencies.cmake)
include(cmake/EmbedPage.cmake)
include(cmake/EmbedRules.cmake)
include(cmake/Sanitize.cmake)
include(cmake/Curl.cmake)
include(cmake/Lief.cmake)
include(cmake/Unity.cmake)

# Object libraries, because facts register themselves and nothing else refers to their files.
file(GLOB base_sources CONFIGURE_DEPENDS src/platform/*.cpp src/base/*.cpp src/syntax/toml.cpp src/policy/packed_tree.cpp)
add_library(base OBJECT ${base_sources})
target_include_directories(base PUBLIC src)
target_link_libraries(base PUBLIC dependencies)
compile_by_folder(base)
# It includes the rest of fmt, which may not follow a use of its base.
set_source_files_properties(src/base/text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

embed_rules(${PROJECT_SOURCE_DIR}/rules base embedded_rules)
embed_page(${PROJECT_SOURCE_DIR}/src/report/page embedded_page)
add_library(embedded OBJECT ${embedded_rules} ${embedded_page})
target_link_libraries(embedded PRIVATE base)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/(cli|binary/lief|index/curl)/[^/]*$")
list(REMOVE_ITEM sources ${base_sources})
add_library(core OBJECT ${sources})
compile_by_folder(core)
add_dependencies(core wheelgate-curl)
target_link_libraries(core PUBLIC base INTERFACE $<TARGET_OBJECTS:base> $<TARGET_OBJECTS:embedded>)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(wheelgate ${cli_sources})
compile_by_folder(wheelgate)
target_link_libraries(wheelgate PRIVATE core)
add_dependencies(wheelgate wheelgate-lief)
include(cmake/Install.cmake)

if(WHEELGATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
