# The `wheelgate-curl` target: the module through which the program calls libcurl. See src/index/curl/module.h.
find_library(curl_LIBRARY NAMES curl libcurl REQUIRED)
add_library(wheelgate-curl MODULE src/index/curl/module.cpp)
set_target_properties(wheelgate-curl PROPERTIES PREFIX "" WINDOWS_EXPORT_ALL_SYMBOLS ON)
target_include_directories(wheelgate-curl PRIVATE src)
target_include_directories(wheelgate-curl SYSTEM PRIVATE ${curl_INCLUDE_DIR})
target_link_libraries(wheelgate-curl PRIVATE ${curl_LIBRARY})

if(WHEELGATE_SANITIZE)
  target_compile_options(wheelgate-curl PRIVATE -fno-sanitize=all)
  target_link_options(wheelgate-curl PRIVATE -fno-sanitize=all)
endif()
