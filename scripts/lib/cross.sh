# shellcheck shell=bash disable=SC2154
# Sourced after environment.sh: the compilers, libraries and emulators for building wheelgate for another host.

expect_host() {
  [[ $1 =~ ^(linux-aarch64|win-64|osx-arm64)$ ]] && return
  echo "--host takes linux-aarch64, win-64 or osx-arm64, and not '$1'." >&2
  return 2
}

cross_compiler() { environment "compiler-$1" "$root/cmake/cross/$1.yml"; }

# conda_libraries HOST: prints the folder that has the include/ and lib/ of conda-forge's libraries for HOST.
conda_libraries() {
  local prefix
  prefix=$(CONDA_SUBDIR=$1 CONDA_OVERRIDE_GLIBC=2.28 CONDA_OVERRIDE_OSX=14.0 \
    environment "libraries-$1" "$root/cmake/cross/libraries.yml") || return
  if [ "$1" = win-64 ]; then echo "$prefix/Library"; else echo "$prefix"; fi
}

# once FOLDER COMMAND...: runs COMMAND in a new FOLDER unless that has been done before, and prints FOLDER.
once() {
  (
    set -e
    flock 9
    [ -e "$1/.complete" ] && exit
    rm -rf "$1" && mkdir -p "$1" && cd "$1" && "${@:2}" >&2 && touch .complete
  ) 9>"$1.lock" && echo "$1"
}

# Debian leaves out RE2's generated tables. Their generators would fetch Unicode's data, and get Debian's copy instead.
make_re2_tables() {
  cd re2/re2 && sed -i '/^from six/d; s|^_UNICODE_DIR = .*|_UNICODE_DIR = "../../apt/usr/share/unicode"|' unicode.py &&
    python3 -B make_unicode_casefold.py >unicode_casefold.cc && python3 -B make_unicode_groups.py >unicode_groups.cc &&
    perl make_perl_groups.pl >perl_groups.cc
}

# Takes the addresses of Debian's archives from the system's own settings, and needs no root.
# shellcheck disable=SC2016
fetch_sources() {
  echo "Fetching the sources of ISA-L, RE2, LLVM's demangler and Capstone into $PWD"
  mkdir -p apt/lists/partial libisal re2 llvm capstone
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/apt/sources.list" -o "Dir::Etc::SourceParts=$PWD/apt/none"
    -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt" -o "APT::Sandbox::User=$(id -un)")
  apt-get indextargets --no-release-info --format 'deb $(REPO_URI) $(RELEASE) main' |
    grep -E '/debian(-security)?/ ' | sort -u | sed 'p; s/^deb/deb-src/' >apt/sources.list &&
    "${apt[@]}" update && "${apt[@]}" source --tar-only --download-only libisal re2 llvm-toolchain-22 &&
    python3 -m pip download --quiet --no-deps --no-binary=capstone capstone==5.0.9 &&
    tar -xf libisal_*.orig.tar.* --strip-components=1 -C libisal &&
    tar -xf re2_*.orig.tar.* --strip-components=1 -C re2 &&
    tar -xf capstone-*.tar.gz --strip-components=2 -C capstone --wildcards '*/src/*' &&
    tar -xf llvm-*.orig.tar.* --strip-components=2 -C llvm --wildcards --no-wildcards-match-slash \
      '*/llvm/LICENSE.TXT' '*/llvm/lib/Demangle' '*/llvm/include/llvm/Demangle' &&
    "${apt[@]}" download unicode-data && dpkg -x unicode-data_*.deb apt && (make_re2_tables) &&
    rm -r apt ./*.tar.* ./*.deb &&
    mkdir llvm/include/llvm/Config && touch llvm/include/llvm/Config/llvm-config.h
}

# Prints the folder of those sources.
cross_sources() { once "$cache/cross-sources-$(declare -f fetch_sources | sha256sum | cut -c1-12)" fetch_sources; }

# CMake wants each tool to be one program. zig asks for the old function std::unexpected, which hides the new class.
wrap_zig() {
  local tool target
  for tool in cc c++ ar ranlib; do
    target=""
    [[ $tool != c* ]] || target="-target aarch64-macos.14.0 -U_LIBCPP_ENABLE_CXX17_REMOVED_UNEXPECTED_FUNCTIONS"
    printf '#!/bin/sh\nZIG_GLOBAL_CACHE_DIR=%q ZIG_LOCAL_CACHE_DIR=%q exec %q %s %s "$@"\n' \
      "$cache/zig" "$cache/zig" "$1/bin/zig" "$tool" "$target" >"$tool"
    chmod +x "$tool"
  done
}

# toolchain_options HOST: prints CMake's options for the cross compiler, one a line.
toolchain_options() {
  local compiler tools
  compiler=$(cross_compiler "$1") || return
  case $1 in
    linux-aarch64)
      tools=$compiler/bin/aarch64-conda-linux-gnu-
      printf -- '-DCMAKE_%s\n' SYSTEM_NAME=Linux SYSTEM_PROCESSOR=aarch64 "C_COMPILER=${tools}gcc" "CXX_COMPILER=${tools}g++"
      ;;
    win-64)
      tools=$compiler/bin/x86_64-w64-mingw32-
      printf -- '-DCMAKE_%s\n' SYSTEM_NAME=Windows SYSTEM_PROCESSOR=x86_64 "C_COMPILER=${tools}gcc" \
        "CXX_COMPILER=${tools}g++" "RC_COMPILER=${tools}windres"
      ;;
    osx-arm64)
      tools=$(once "$compiler-tools" wrap_zig "$compiler") || return
      printf -- '-DCMAKE_%s\n' SYSTEM_NAME=Darwin SYSTEM_PROCESSOR=arm64 "C_COMPILER=$tools/cc" "CXX_COMPILER=$tools/c++" \
        "AR=$tools/ar" "RANLIB=$tools/ranlib" OSX_ARCHITECTURES=arm64 INSTALL_NAME_TOOL=false
      ;;
  esac
}

# The libraries that are only headers come from the native environment.
compile_libraries() {
  local options sources native
  mapfile -t options < <(toolchain_options "$1")
  sources=$(cross_sources) &&
    native=$(build_environment) &&
    cmake --log-level=ERROR --no-warn-unused-cli -Wno-deprecated -S "$root/cmake/cross" -B work -G Ninja "${options[@]}" -DSOURCES="$sources" \
      -DCMAKE_INSTALL_PREFIX="$PWD" -DCMAKE_INSTALL_MESSAGE=NEVER &&
    cmake --build work --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target install -- --quiet &&
    cp -r "$native"/include/{CLI,fmt,nlohmann,toml++} include && rm -r work
}

# compiled_libraries HOST: prints the prefix of the libraries that conda-forge does not give a cross build.
compiled_libraries() {
  local pins
  pins=$(cat "$root"/cmake/cross/{CMakeLists.txt,"$1".yml} "$root/environment.yml" | sha256sum | cut -c1-12)
  once "$cache/compiled-$1-$pins" compile_libraries "$1"
}

# cross_options HOST: prints CMake's options for building wheelgate for HOST, one a line.
cross_options() {
  local conda compiled
  conda=$(conda_libraries "$1") && compiled=$(compiled_libraries "$1") && toolchain_options "$1" | grep -v _C_COMPILER || return
  printf -- '-D%s\n' "CMAKE_PREFIX_PATH:PATH=$compiled;$conda" CMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF \
    CMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF "CMAKE_MAKE_PROGRAM=$(command -v ninja)" \
    "WHEELGATE_EMBED_RULES=$root/build/embed-rules" WHEELGATE_LIEF=OFF WHEELGATE_TESTS=OFF \
    "CMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache)" CMAKE_COMPILE_WARNING_AS_ERROR=ON
  case $1 in
    linux-aarch64) printf -- '%s\n' -DCMAKE_{EXE,MODULE}_LINKER_FLAGS="-Wl,-rpath-link,$conda/lib" ;;
    # MinGW cannot link the static library, which Microsoft's compiler made.
    win-64) echo -DWHEELGATE_SHARED_LIBARCHIVE=ON ;;
    # Nothing here can run it, so no time goes into optimising it.
    osx-arm64) echo -DCMAKE_BUILD_TYPE=None ;;
  esac
}

# cross_build HOST [TARGET...]: the built-in rules are packed by a program from the native build.
cross_build() {
  local tools lines options
  expect_host "$1"
  CMAKE_ARGS="" run_python native_build.py embed-rules
  tools=$(build_environment)
  lines=$(PATH=$tools/bin:$PATH cross_options "$1")
  mapfile -t options <<<"$lines"
  run_python native_build.py "--host=$1" "${options[@]}" "${@:2}"
}

# write_launcher HOST: writes build/HOST/emulated/wheelgate, which runs the cross build under qemu or Wine.
write_launcher() {
  local folder=$root/build/$1 command
  case $1 in
    linux-aarch64)
      command=$(printf '%q ' "$(command -v qemu-aarch64-static qemu-aarch64 | head -1)" \
        -L "$(cross_compiler "$1")/aarch64-conda-linux-gnu/sysroot" "$folder/wheelgate")
      ;;
    win-64)
      command=$(printf '%q ' /usr/bin/env "WINEPREFIX=$cache/wine" WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= \
        LC_ALL=C.UTF-8 "WINEPATH=$(conda_libraries "$1")/bin")
      # WHEELGATE_WINE_PATH adds folders to the PATH that the program sees.
      # shellcheck disable=SC2016
      command=${command% }'";${WHEELGATE_WINE_PATH:-}" '$(printf '%q ' "$(command -v wine)" "$folder/wheelgate.exe")
      ;;
    *) echo "Nothing here can run a program for macOS." >&2 && return 2 ;;
  esac
  [[ $command != *"'' "* ]] || { echo "Running a build for $1 takes qemu-user-static or wine." >&2 && return 2; }
  mkdir -p "$folder/emulated"
  printf '#!/bin/sh\nexec %s"$@"\n' "$command" >"$folder/emulated/wheelgate"
  chmod +x "$folder/emulated/wheelgate"
}
