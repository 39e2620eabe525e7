# `cmake --install`: the program, its module, its shell completions and its manual.
include(GNUInstallDirs)
include(cmake/Placeholders.cmake)

# The installed program loads the libraries that it was linked with, wherever they are. It is linked that way at
# once, as CMake would otherwise pad the run path with an empty entry, which stands for the working folder.
set(modules wheelgate-curl)
if(WHEELGATE_LIEF)
  list(APPEND modules wheelgate-lief)
endif()
set_target_properties(wheelgate ${modules} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS wheelgate)
# src/platform looks for them there, from the program's folder.
cmake_path(SET module_folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/../libexec/wheelgate)
if(WIN32)
  set(module_folder ${CMAKE_INSTALL_BINDIR})
endif()
install(TARGETS ${modules} DESTINATION ${module_folder})
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The program prints its own completions, which a cross build cannot ask it for.
function(install_completions shell folder name)
  set(script ${PROJECT_BINARY_DIR}/completions.${shell})
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:wheelgate>\" completions ${shell}
                                OUTPUT_FILE \"${script}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${script} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  install_completions(bash bash-completion/completions wheelgate)
  install_completions(fish fish/vendor_completions.d wheelgate.fish)
  install_completions(zsh zsh/site-functions _wheelgate)
endif()
