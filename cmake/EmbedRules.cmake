# Generates the source file behind src/policy/embedded.h from the TOML files under `folder`. The generator links
# `reader`, the part of the program that reads TOML.
set(WHEELGATE_EMBED_RULES "" CACHE FILEPATH "For a cross build: the embed-rules of a native build")

function(embed_rules folder reader result)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.toml)
  list(TRANSFORM names PREPEND ${folder}/ OUTPUT_VARIABLE paths)
  if(WHEELGATE_EMBED_RULES)
    add_executable(embed-rules IMPORTED)
    set_target_properties(embed-rules PROPERTIES IMPORTED_LOCATION ${WHEELGATE_EMBED_RULES})
  else()
    add_executable(embed-rules ${PROJECT_SOURCE_DIR}/cmake/embed_rules.cpp ${manifest})
    target_link_libraries(embed-rules PRIVATE ${reader})
  endif()
  set(source ${PROJECT_BINARY_DIR}/embedded_rules.cpp)
  add_custom_command(OUTPUT ${source} COMMAND embed-rules ${source} ${PROJECT_VERSION} ${folder} ${names}
                     DEPENDS embed-rules ${paths} VERBATIM)
  set(${result} ${source} PARENT_SCOPE)
endfunction()
