# The libraries that a cross build compiles for itself, from the sources that scripts/lib/cross.sh unpacks in SOURCES.
cmake_minimum_required(VERSION 3.25)
project(wheelgate-cross-libraries LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
set(CMAKE_INSTALL_LIBDIR lib)
add_compile_options(-O1 -w -DNDEBUG)

# ISA-L's portable C, with none of its assembly.
file(GLOB isal_sources ${SOURCES}/libisal/igzip/*.c ${SOURCES}/libisal/crc/*_base*.c)
list(FILTER isal_sources EXCLUDE REGEX "(_perf|_test|_example|/generate_[a-z_]*)\\.c$")
add_library(isal STATIC ${isal_sources})
target_include_directories(isal PRIVATE ${SOURCES}/libisal/include)
install(DIRECTORY ${SOURCES}/libisal/include/ DESTINATION include/isa-l)

file(GLOB demangle_sources ${SOURCES}/llvm/lib/Demangle/*.cpp)
add_library(LLVMDemangle STATIC ${demangle_sources})
target_include_directories(LLVMDemangle PRIVATE ${SOURCES}/llvm/include)
install(DIRECTORY ${SOURCES}/llvm/include/ DESTINATION include)
install(TARGETS isal LLVMDemangle)

set(RE2_BUILD_TESTING OFF)
add_subdirectory(${SOURCES}/re2 re2)

set(CAPSTONE_ARCHITECTURE_DEFAULT OFF)
set(CAPSTONE_ARM64_SUPPORT ON)
set(CAPSTONE_X86_SUPPORT ON)
set(CAPSTONE_INSTALL ON)
add_subdirectory(${SOURCES}/capstone capstone)
# Capstone would also build for x86-64 on macOS.
set_target_properties(capstone PROPERTIES OSX_ARCHITECTURES arm64)
