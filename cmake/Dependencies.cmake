# The `dependencies` target: every library in ../environment.yml that the program links, but for LIEF.
add_library(dependencies INTERFACE)

# Other packages set this later, and the flags would then differ between the first configuration and the next.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(re2 REQUIRED)
find_package(ZLIB REQUIRED)
target_link_libraries(dependencies INTERFACE
  Threads::Threads CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
  OpenSSL::Crypto re2::re2 ZLIB::ZLIB ${CMAKE_DL_LIBS})

# For libraries whose CMake package is missing, or asks for far more than is used here.
function(require_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  target_include_directories(dependencies SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
  if(NOT "HEADER_ONLY" IN_LIST ARGN)
    find_library(${name}_LIBRARY ${name} REQUIRED)
    target_link_libraries(dependencies INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

require_library(curl curl/curl.h)
require_library(isal isa-l/igzip_lib.h)
require_library(LLVMDemangle llvm/Demangle/Demangle.h)
require_library(tomlplusplus toml++/toml.h HEADER_ONLY)
require_library(zstd zstd.h)

# Static libarchive gives only the readers that are called. The shared one loads libxml2, ICU and the GPL's lzo.
option(WHEELGATE_SHARED_LIBARCHIVE "Link libarchive as a shared library, as a distribution would" OFF)
if(WHEELGATE_SHARED_LIBARCHIVE)
  require_library(archive archive.h)
  require_library(bz2 bzlib.h)
else()
  require_library(libarchive.a archive.h)
  foreach(codec IN ITEMS libbz2.a liblz4.so.1 liblzma.so.5)
    require_library(${codec} archive.h)
  endforeach()
endif()

# Capstone refers to a decoder for each of its machines, and relocating their tables would slow every start. Defining
# the names of those that are not used keeps them out of the program.
require_library(libcapstone.a capstone/capstone.h)
foreach(machine IN ITEMS ARM BPF EVM M680X M68K MOS65XX Mips PPC RISCV SH Sparc SystemZ TMS320C64x TRICORE WASM XCore)
  target_link_options(dependencies INTERFACE LINKER:--defsym=${machine}_global_init=0,--defsym=${machine}_option=0)
endforeach()

target_link_options(dependencies INTERFACE LINKER:--as-needed)
