# Generates the source file behind src/policy/embedded.h from the TOML files under `folder`. The generator links
# `reader`, the part of the program that reads TOML; a cross build runs it under CMAKE_CROSSCOMPILING_EMULATOR.
function(embed_rules folder reader result)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.toml)
  list(TRANSFORM names PREPEND ${folder}/ OUTPUT_VARIABLE paths)
  add_executable(embed-rules ${PROJECT_SOURCE_DIR}/cmake/embed_rules.cpp)
  target_link_libraries(embed-rules PRIVATE ${reader})
  set(source ${PROJECT_BINARY_DIR}/embedded_rules.cpp)
  add_custom_command(OUTPUT ${source} COMMAND embed-rules ${source} ${PROJECT_VERSION} ${folder} ${names}
                     DEPENDS embed-rules ${paths} VERBATIM)
  set(${result} ${source} PARENT_SCOPE)
endfunction()
