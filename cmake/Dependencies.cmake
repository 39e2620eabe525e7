# The `dependencies` target: every library in ../environment.yml that the program links. LIEF and libcurl have modules.
add_library(dependencies INTERFACE)

# Other packages set this later, and the flags would then differ between the first configuration and the next.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(re2 REQUIRED)
target_link_libraries(dependencies INTERFACE Threads::Threads re2::re2 ${CMAKE_DL_LIBS})

# Finds a header, and a library by the first of the remaining arguments that names one. These libraries' own CMake
# packages are missing on some host, or ask for far more than is used here.
function(require_library name header)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  target_include_directories(dependencies SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
  if(ARGN)
    find_library(${name}_LIBRARY NAMES ${ARGN} REQUIRED)
    target_link_libraries(dependencies INTERFACE ${${name}_LIBRARY})
  endif()
endfunction()

require_library(CLI11 CLI/CLI.hpp)
require_library(fmt fmt/base.h)
require_library(nlohmann_json nlohmann/json.hpp)
require_library(tomlplusplus toml++/toml.h)

# Static libarchive gives only the readers that are called. The shared one loads libxml2, ICU and the GPL's lzo.
option(WHEELGATE_SHARED_LIBARCHIVE "Link libarchive as a shared library, as a distribution would" OFF)
if(WHEELGATE_SHARED_LIBARCHIVE)
  require_library(archive archive.h archive)
  require_library(bz2 bzlib.h bz2 libbz2)
else()
  target_compile_definitions(dependencies INTERFACE $<$<PLATFORM_ID:Windows>:LIBARCHIVE_STATIC>)
  require_library(static_archive archive.h libarchive.a archive_static)
  require_library(static_bz2 bzlib.h libbz2.a libbz2)
  require_library(lz4 archive.h liblz4.so.1 lz4)
  require_library(lzma archive.h liblzma.so.5 liblzma.5.dylib lzma liblzma)
  if(APPLE OR WIN32)
    require_library(iconv iconv.h iconv)
    require_library(charset iconv.h charset)
  endif()
  target_link_libraries(dependencies INTERFACE $<$<PLATFORM_ID:Windows>:bcrypt>)
endif()

require_library(capstone capstone/capstone.h libcapstone.a capstone)
require_library(crypto openssl/sha.h crypto libcrypto)
require_library(curl curl/curl.h)
require_library(isal isa-l/igzip_lib.h isal isa-l)
require_library(LLVMDemangle llvm/Demangle/Demangle.h LLVMDemangle)
require_library(zlib zlib.h z zlib)
require_library(zstd zstd.h zstd)

if(LINUX)
  # Capstone refers to a decoder for each of its machines, and relocating their tables would slow every start. Defining
  # the names of those that are not used keeps them out of the program.
  foreach(machine IN ITEMS ARM BPF EVM M680X M68K MOS65XX Mips PPC RISCV SH Sparc SystemZ TMS320C64x TRICORE WASM XCore)
    target_link_options(dependencies INTERFACE LINKER:--defsym=${machine}_global_init=0,--defsym=${machine}_option=0)
  endforeach()
  target_link_options(dependencies INTERFACE LINKER:--as-needed)
endif()
