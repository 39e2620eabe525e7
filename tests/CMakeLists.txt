find_package(doctest REQUIRED)
add_compile_options(-O0)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(wheelgate-units ${unit_sources})
target_include_directories(wheelgate-units PRIVATE unit)
target_link_libraries(wheelgate-units PRIVATE core doctest::doctest)
set_target_properties(wheelgate-units PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME units COMMAND wheelgate-units)

# A probe prints what one part of the program computes, for comparison with an independent tool.
file(GLOB probe_sources CONFIGURE_DEPENDS probes/*.cpp)
foreach(source IN LISTS probe_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(probe-${name} ${source})
  target_link_libraries(probe-${name} PRIVATE core)
  set_target_properties(probe-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
