"""macOS versions and signatures, and Windows runtimes, on files from a real linker."""

import pytest
from support.packages import make_conda, make_wheel
from support.program import check, inspect
from support.toolchain import MACOS, WINDOWS, link_library, tool

ANSWER = 'const char* answer(void) { return "forty-two"; }'


def dylib(folder, machine, minimum, link=()):
    return link_library(folder / machine / "libdemo.dylib", ANSWER, f"{machine}-apple-macos{minimum}", link=link)


def wheel(folder, library, platform):
    return make_wheel(folder, {"demo/libdemo.dylib": library}, tag=f"py3-none-{platform}")


@pytest.mark.parametrize(
    ("intel", "arm", "too_new", "earned"),
    [("10.9", "11.0", [], "10_9"), ("10.13", "11.0", ["10.13"], "10_13"), ("10.9", "14.0", ["14.0"], "14_0")],
)
def test_each_slice_is_held_to_the_tag(tmp_path, intel, arm, too_new, earned):
    fat = tmp_path / "libdemo.dylib"
    tool("llvm-lipo", "-create", dylib(tmp_path, "x86_64", intel), dylib(tmp_path, "arm64", arm), "-output", fat)
    package = wheel(tmp_path, fat, "macosx_10_9_universal2")
    assert check(package).values("macos-target-too-new") == too_new
    assert [tag["value"] for tag in inspect(package, "earned-tag")] == [f"macosx_{earned}_universal2"]


@pytest.mark.parametrize(
    ("floor", "minimum", "severity"),
    [("12_0", "12.3", "warning"), ("12_0", "13.0", "error"), ("10_9", "10.13", "warning"), ("10_9", "10.14", "error")],
)
def test_severity_follows_who_is_hurt(tmp_path, floor, minimum, severity):
    package = wheel(tmp_path, dylib(tmp_path, "x86_64", minimum), f"macosx_{floor}_x86_64")
    outcome = check(package).outcome("macos-target-too-new")
    assert (outcome["status"], outcome["severity"]) == ("failed", severity)


@pytest.mark.parametrize(("spec", "status"), [("__osx >=13.3", "passed"), ("__osx >=13.0", "failed")])
def test_condas_osx(tmp_path, spec, status):
    files = {"lib/libdemo.dylib": dylib(tmp_path, "arm64", "13.3")}
    package = make_conda(tmp_path, files, subdir="osx-arm64", depends=[spec])
    assert check(package).status("macos-target-too-new") == status


def test_signatures(tmp_path):
    def faults(library, platform="macosx_11_0_arm64"):
        return check(wheel(tmp_path, library, platform)).values("invalid-signature")

    signed = dylib(tmp_path, "arm64", "11.0").read_bytes()
    edited = signed.replace(b"forty-two", b"forty-six")
    assert faults(signed) == []
    assert faults(edited) == ["stale"]
    assert faults(dylib(tmp_path, "arm64", "11.0", link=["-no_adhoc_codesign"])) == ["missing"]
    assert faults(dylib(tmp_path, "x86_64", "11.0"), "macosx_11_0_x86_64") == []

    placeholder = {"lib/libdemo.dylib": {"prefix_placeholder": "forty", "file_mode": "binary"}}
    for paths, status in (None, "failed"), (placeholder, "passed"):
        package = make_conda(tmp_path, {"lib/libdemo.dylib": edited}, paths=paths, subdir="osx-arm64")
        assert check(package).status("invalid-signature") == status


def test_a_bad_signature_names_the_files_that_link_to_it(tmp_path):
    unsigned = dylib(tmp_path, "arm64", "11.0", link=["-no_adhoc_codesign"])
    user = link_library(tmp_path / "libuser.dylib", target=MACOS, link=[unsigned])
    files = {"demo/libdemo.dylib": unsigned, "demo/libuser.dylib": user}
    (finding,) = check(make_wheel(tmp_path, files, tag="py3-none-macosx_11_0_arm64")).findings("invalid-signature")
    assert (finding["file"], finding["notes"]) == (
        "demo/libdemo.dylib",
        ["these files load it, and so fail too: libuser.dylib"],
    )


@pytest.mark.parametrize(("sdk", "severity"), [("14.0", "warning"), ("26.0", "error")])
def test_a_duplicate_rpath_is_fatal_with_a_new_sdk(tmp_path, sdk, severity):
    library = dylib(tmp_path, "x86_64", sdk, link=["-rpath", "@loader_path/a", "-rpath", "@loader_path/b"])
    repeated = library.read_bytes().replace(b"@loader_path/b", b"@loader_path/a")
    report = check(wheel(tmp_path, repeated, "macosx_26_0_x86_64"))
    assert report.values("duplicate-rpath") == ["@loader_path/a"]
    assert report.outcome("duplicate-rpath")["severity"] == severity


def with_linker_version(dll, major, minor):
    data = bytearray(dll.read_bytes())
    optional_header = int.from_bytes(data[60:64], "little") + 24
    data[optional_header + 2 : optional_header + 4] = major, minor
    return bytes(data)


@pytest.mark.parametrize(("runtime_minor", "outdated"), [(29, ["msvcp140.dll"]), (40, [])])
def test_a_bundled_runtime_is_compared_by_toolset(tmp_path, runtime_minor, outdated):
    runtime = link_library(tmp_path / "msvcp140-0a1b.dll", "__declspec(dllexport) void lock(void) {}", WINDOWS)
    source = "__declspec(dllimport) void lock(void); __declspec(dllexport) void run(void) { lock(); }"
    library = link_library(tmp_path / "demo.dll", source, WINDOWS, link=[runtime.with_suffix(".lib")])
    files = {
        "demo/demo.dll": with_linker_version(library, 14, 43),
        "demo/msvcp140-0a1b.dll": with_linker_version(runtime, 14, runtime_minor),
    }
    report = check(make_wheel(tmp_path, files, tag="py3-none-win_amd64"))
    assert report.values("outdated-runtime") == outdated
    assert not report.failed & {"unmangled-runtime", "needs-vc-redistributable"}
