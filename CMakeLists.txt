cmake_minimum_required(VERSION 3.25)
project(wheelgate VERSION 0.1.0 LANGUAGES CXX)

option(WHEELGATE_TESTS "Build the unit tests and the tests' probes" ON)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/EmbedPage.cmake)
include(cmake/EmbedRules.cmake)
include(cmake/Sanitize.cmake)
include(cmake/Curl.cmake)
include(cmake/Lief.cmake)
include(cmake/Unity.cmake)

if(WIN32)
  set(other_host posix)
else()
  set(other_host windows)
endif()

# Object libraries, because facts register themselves and nothing else refers to their files.
file(GLOB base_sources CONFIGURE_DEPENDS src/platform/*.cpp src/base/*.cpp src/syntax/toml.cpp src/policy/packed_tree.cpp)
list(FILTER base_sources EXCLUDE REGEX "/platform/${other_host}_[^/]*$")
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
list(FILTER sources EXCLUDE REGEX "/src/(cli|platform|binary/lief|index/curl)/[^/]*$")
list(REMOVE_ITEM sources ${base_sources})
add_library(core OBJECT ${sources})
target_compile_definitions(core PRIVATE WHEELGATE_LIEF=$<BOOL:${WHEELGATE_LIEF}>)
compile_by_folder(core)
add_dependencies(core wheelgate-curl)
target_link_libraries(core PUBLIC base INTERFACE $<TARGET_OBJECTS:base> $<TARGET_OBJECTS:embedded>)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(wheelgate ${cli_sources} ${manifest})
compile_by_folder(wheelgate)
target_link_libraries(wheelgate PRIVATE core)
# Ninja does not carry a dependency of an object library on to the program.
add_dependencies(wheelgate wheelgate-curl)
if(WHEELGATE_LIEF)
  add_dependencies(wheelgate wheelgate-lief)
endif()
include(cmake/Install.cmake)

if(WHEELGATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
