# -DWHEELGATE_SANITIZE=address|thread, with Clang. The first adds UBSan and libFuzzer's coverage, so that one build
# serves both the tests and the fuzz targets.
set(WHEELGATE_SANITIZE "" CACHE STRING "Build with a sanitizer: address or thread")

if(WHEELGATE_SANITIZE STREQUAL "address")
  add_compile_options(-O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
elseif(WHEELGATE_SANITIZE STREQUAL "thread")
  add_compile_options(-O0 -fsanitize=thread)
  add_link_options(-fsanitize=thread)
elseif(WHEELGATE_SANITIZE)
  message(FATAL_ERROR "WHEELGATE_SANITIZE is address or thread, not ${WHEELGATE_SANITIZE}")
endif()

if(WHEELGATE_SANITIZE)
  add_compile_definitions(WHEELGATE_SANITIZED)
  set(CMAKE_CXX_FLAGS_RELEASE "-gline-tables-only -fno-omit-frame-pointer")
endif()
