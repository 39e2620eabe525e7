"""The Loading rules on files from real linkers. tests/differential/test_loaders.py covers ELF's search orders."""

import json
import shutil

import pytest
from support.packages import make_conda, make_wheel, tar_bytes
from support.program import check, inspect
from support.toolchain import MACOS, WINDOWS, compile_object, link_library, tool

LINUX_TAG = "cp312-cp312-manylinux_2_28_x86_64"
MACOS_TAG = "cp312-cp312-macosx_11_0_arm64"
WINDOWS_TAG = "cp312-cp312-win_amd64"
CALLER = "int answer(void); int PyInit__core(void) { return answer(); }"
LOADING = "unresolved-*,underlinked-library,file-clash,unused-*,purelib-split,duplicate-openmp"


def library(path, source="int answer(void) { return 42; }", needs=(), rpath=None, link=(), **options):
    words = [f"-soname={path.name}", "--disable-new-dtags", *needs, *([f"-rpath={rpath}"] if rpath else []), *link]
    return link_library(path, source, link=words, **options)


def audit(*words):
    return check(*words, "--select", LOADING)


def severity(report, rule):
    assert report.status(rule) == "failed"
    return report.outcome(rule)["severity"]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return tmp_path_factory.mktemp("loading")


@pytest.fixture(scope="module")
def foo(built):
    return library(built / "libfoo.so.1")


@pytest.fixture
def module(tmp_path, foo):
    return lambda rpath: library(tmp_path / "_core.so", CALLER, [foo], rpath)


def test_a_missing_library_shows_its_chain_and_every_place_searched(tmp_path, foo):
    middle = library(tmp_path / "libmiddle.so", CALLER, [foo], "/build/lib:$ORIGIN/../../../..")
    core = library(tmp_path / "_core.so", "int PyInit__core;", [middle], "$ORIGIN/lib:$ORIGIN/none")
    files = {"demo/_core.so": core, "demo/lib/libmiddle.so": middle, "demo.libs/libfoo.so.1": foo}
    report = audit(make_wheel(tmp_path, files, tag=LINUX_TAG))
    (finding,) = report.findings("unresolved-library")
    assert (report.exit, finding["file"], finding["value"]) == (1, "demo/lib/libmiddle.so", "libfoo.so.1")
    assert finding["detail"] == "is at demo.libs/libfoo.so.1, but the loader does not look there"
    assert finding["notes"] == [
        "loaded by way of: demo/_core.so -> demo/lib/libmiddle.so",
        "searched: /build/lib (RPATH of libmiddle.so): outside the package",
        "searched: $PREFIX/lib (RPATH of libmiddle.so)",
        "searched: site-packages/demo/lib (RPATH of _core.so)",
        "searched: $ORIGIN/none (RPATH of _core.so): no such folder",
        "searched: the system's standard libraries",
    ]


@pytest.mark.parametrize(
    ("place", "rpath", "status"),
    [
        ("demo-1.0.data/platlib/demo", "$ORIGIN", "passed"),
        ("demo-1.0.data/data/lib", "$ORIGIN/../../..", "passed"),
        ("demo-1.0.data/data/lib", "$ORIGIN/../demo-1.0.data/data/lib", "failed"),
    ],
)
def test_paths_are_followed_as_installed(tmp_path, foo, module, place, rpath, status):
    wheel = make_wheel(tmp_path, {"demo/_core.so": module(rpath), f"{place}/libfoo.so.1": foo}, tag=LINUX_TAG)
    assert audit(wheel).status("unresolved-library") == status


@pytest.mark.parametrize(
    ("links", "obstacle"),
    [
        ({"lib/libfoo.so.1": "libfoo.so", "lib/libfoo.so": "libfoo.so.1"}, "a loop of symbolic links"),
        ({"lib/libfoo.so.1": "../../../../../../lib/x86_64-linux-gnu/libc.so.6"}, "a link that leaves the package"),
        ({"lib/libfoo.so.1": "/lib64/ld-linux-x86-64.so.2"}, "a link that leaves the package"),
        ({"lib/libfoo.so.1": "libfoo.so.1.2"}, "a link to nothing"),
    ],
)
def test_bad_links_end_in_a_finding(tmp_path, module, links, obstacle):
    report = audit(make_conda(tmp_path, {"lib/libdemo.so": module("$ORIGIN")}, links=links))
    (finding,) = report.findings("unresolved-library")
    assert finding["notes"][0] == f"searched: $PREFIX/lib (RPATH of libdemo.so): {obstacle}"
    assert report.exit == 1


def test_a_preload_helps_on_glibc_but_not_on_musl(tmp_path, foo, module):
    preload = "import ctypes\nctypes.CDLL(os.path.join(HERE, 'lib', 'libfoo.so.1'))\n"
    files = {"demo/_core.so": module(None), "demo/lib/libfoo.so.1": foo, "demo/__init__.py": preload}
    assert audit(make_wheel(tmp_path, files, tag=LINUX_TAG)).status("unresolved-library") == "passed"
    assert audit(make_wheel(tmp_path, files, tag="cp312-cp312-musllinux_1_2_x86_64")).exit == 1
    files["demo/__init__.py"] = "import ctypes\n# ctypes.CDLL('libfoo.so.1')\n"
    assert audit(make_wheel(tmp_path, files, tag=LINUX_TAG)).exit == 1


def test_a_provider_must_be_required_and_within_reach(tmp_path, foo, module):
    provider = make_wheel(tmp_path, {"base/lib/libfoo.so.1": foo}, name="base", tag=LINUX_TAG)

    def judge(rpath, requires, *words):
        wheel = make_wheel(tmp_path, {"demo/_core.so": module(rpath)}, tag=LINUX_TAG, requires=requires)
        return wheel, audit(wheel, *words)

    wheel, report = judge("$ORIGIN/../base/lib", ["base"], "--with", provider)
    assert not report.failed and report.status("unresolved-symbol") == "passed"
    (edge,) = inspect(wheel, "dependency", "--with", provider)
    assert (edge["resolution"], edge["path"], edge["provider"]) == ("alongside", "base/lib/libfoo.so.1", "base")
    assert judge("$ORIGIN/../base/lib", ["base"])[1].status("unresolved-library") == "skipped"
    for rpath, requires in [("$ORIGIN", ["base"]), ("$ORIGIN/../base/lib", ["base; sys_platform == 'darwin'"])]:
        assert severity(judge(rpath, requires, "--with", provider)[1], "unresolved-library") == "error"
    report = judge("$ORIGIN/../base/lib", ["base; extra == 'gpu'"], "--with", provider)[1]
    assert severity(report, "unresolved-library") == "warning"


def test_of_several_providers_the_one_that_users_get_is_judged(tmp_path, foo, module):
    def provider(version, content, tag=LINUX_TAG):
        return ["--with", make_wheel(tmp_path, {"base/libfoo.so.1": content}, "base", version, tag)]

    lacking = library(tmp_path / "old" / "libfoo.so.1", "int other;")
    wheel = make_wheel(tmp_path, {"demo/_core.so": module("$ORIGIN/../base")}, tag=LINUX_TAG, requires=["base>=2"])
    other_python = provider("2", lacking, "cp311-cp311-manylinux_2_28_x86_64")
    assert not audit(wheel, *provider("1", lacking), *other_python, *provider("2", foo)).failed
    assert audit(wheel, *provider("1", foo), *provider("2", lacking)).failed == {"unresolved-symbol"}
    (finding,) = audit(wheel, *provider("1", foo)).findings("unresolved-library")
    assert finding["detail"] == "was only found in base 1, which base>=2 rules out"


def test_a_conda_provider_of_the_wrong_version_is_no_proof(tmp_path, foo, module):
    provider = make_conda(tmp_path, {"lib/libfoo.so.1": foo}, name="foo")
    package = make_conda(tmp_path, {"lib/libdemo.so": module("$ORIGIN")}, depends=["foo >=2"])
    assert severity(audit(package, "--with", provider), "unresolved-library") == "warning"


def test_the_cuda_toolkit_does_not_vouch_for_libraries_outside_it(tmp_path):
    needs = [library(tmp_path / name, "int x;") for name in ("libcudart.so.13", "libcudnn.so.9")]
    files = {"demo/_core.so": library(tmp_path / "_core.so", "int PyInit__core;", needs)}
    wheel = make_wheel(tmp_path, files, tag=LINUX_TAG, requires=["cuda-toolkit[cudart]"])
    assert audit(wheel).values("unresolved-library") == ["libcudnn.so.9"]


def test_a_module_that_is_tried_twice_is_optional(tmp_path, module):
    attempt = "try:\n    import demo._core\nexcept ImportError:\n    {}\n"
    for source, expected in [
        (attempt.format("pass") + attempt.format("raise"), "warning"),
        (attempt.format("raise"), "error"),
    ]:
        wheel = make_wheel(tmp_path, {"demo/_core.so": module(None), "demo/extra.py": source}, tag=LINUX_TAG)
        assert severity(audit(wheel), "unresolved-library") == expected


def test_a_runpath_that_is_not_inherited_is_named(tmp_path, foo):
    middle = library(tmp_path / "libmiddle.so", CALLER, [foo])
    core = library(tmp_path / "_core.so", "int PyInit__core;", [middle], "$ORIGIN", ["--enable-new-dtags"])
    files = {"demo/_core.so": core, "demo/libmiddle.so": middle, "demo/libfoo.so.1": foo}
    (finding,) = audit(make_wheel(tmp_path, files, tag=LINUX_TAG)).findings("unresolved-library")
    assert finding["notes"][-1].startswith("the RUNPATH of _core.so leads to it, but libmiddle.so does not inherit")


def test_a_library_without_a_soname_is_linked_by_its_path(tmp_path):
    nameless = link_library(tmp_path / "libnameless.so")
    files = {"demo/_core.so": library(tmp_path / "_core.so", CALLER, [nameless], "$ORIGIN")}
    wheel = make_wheel(tmp_path, files | {"demo/libnameless.so": nameless}, tag=LINUX_TAG)
    (finding,) = audit(wheel).findings("unresolved-library")
    assert "Give the library a soname" in finding["fix"]


@pytest.mark.parametrize("table", ["wheel", "driver", "preloaded"])
def test_a_rule_file_can_name_a_provider(tmp_path, module, table):
    wheel = make_wheel(tmp_path, {"demo/_core.so": module(None)}, tag=LINUX_TAG, requires=["acme"])
    assert audit(wheel).exit == 1
    (tmp_path / "wheelgate.toml").write_text(f'[data.libraries.{table}]\nacme = ["libfoo.so.*"]\n')
    assert audit(wheel).status("unresolved-library") == "passed"


def test_a_purelib_dependency_is_out_of_reach_from_lib64(tmp_path, foo, module):
    provider = make_wheel(tmp_path, {"base/libfoo.so.1": foo}, name="base")
    wheel = make_wheel(tmp_path, {"demo/_core.so": module("$ORIGIN/../base")}, tag=LINUX_TAG, requires=["base"])
    assert audit(wheel, "--with", provider).values("purelib-split") == ["base"]
    assert audit(wheel, "--with", provider, "--target", "ubuntu-22.04").status("purelib-split") == "not-applicable"


def test_conda_dependencies(tmp_path, foo, module):
    used = make_conda(tmp_path, {"lib/libfoo.so.1.2": foo}, links={"lib/libfoo.so.1": "libfoo.so.1.2"}, name="foo")
    unused = make_conda(tmp_path, {"lib/libbar.so": library(tmp_path / "libbar.so"), "share/x": "theirs"}, name="bar")
    files = {"lib/python3.12/site-packages/_core.so": module("$ORIGIN/../.."), "share/x": "ours"}
    report = audit(make_conda(tmp_path, files, depends=["foo >=1", "bar"]), "--with", used, "--with", unused)
    assert report.failed == {"unused-dependency", "file-clash"}
    assert (report.values("unused-dependency"), report.values("file-clash")) == (["bar"], ["share/x"])
    report = audit(make_conda(tmp_path, files, depends=["bar"]), "--with", used, "--with", unused)
    assert report.findings("unresolved-library")[0]["detail"] == "is in foo, which is missing from your dependencies"


def test_a_plug_in_takes_symbols_from_its_hosts_library(tmp_path, foo):
    code = compile_object(tmp_path / "host.o", "void _start(void) {}")
    words = ["-rpath=$ORIGIN/../lib", "-dynamic-linker=/lib64/ld-linux-x86-64.so.2"]
    tool("ld.lld", "-o", tmp_path / "host", code, foo, *words)
    host = {"bin/host": tmp_path / "host", "lib/libfoo.so.1": foo}
    user = library(tmp_path / "user.so", "int answer(void); int boot(void) { return answer(); }")
    assert not audit(make_conda(tmp_path, host | {"lib/host/plug-ins/user.so": user})).failed
    assert audit(make_conda(tmp_path, host | {"lib/user.so": user})).failed == {"underlinked-library"}


def test_a_cxx_abi_mix_is_named(tmp_path):
    def source(inline, body):
        return f"namespace std {{ {inline} {{ struct string; }} }} int length(std::string&){body}"

    provider = library(tmp_path / "libtext.so", source('extern "C++"', "{ return 0; }"), language="c++")
    call = '; extern "C" int PyInit__core(std::string& s) { return length(s); }'
    core = library(
        tmp_path / "_core.so", source("inline namespace __cxx11", call), [provider], "$ORIGIN", language="c++"
    )
    report = audit(make_wheel(tmp_path, {"demo/_core.so": core, "demo/libtext.so": provider}, tag=LINUX_TAG))
    (finding,) = report.findings("unresolved-symbol")
    assert finding["value"] == "length(std::__cxx11::string&)"
    assert finding["detail"].endswith("built with _GLIBCXX_USE_CXX11_ABI=0")
    assert report.exit == 1


def test_dyld_inherits_rpaths_and_follows_reexports(tmp_path):
    inner = link_library(tmp_path / "libinner.dylib", target=MACOS)
    outer = link_library(tmp_path / "libouter.dylib", "int other;", MACOS, link=["-reexport_library", inner])
    core = link_library(
        tmp_path / "_core.so",
        CALLER,
        MACOS,
        link=[outer, f"-L{tmp_path}", "-fixup_chains", "-rpath", "@loader_path/.dylibs"],
    )
    files = {"demo/_core.so": core, "demo/.dylibs/libouter.dylib": outer, "demo/.dylibs/libinner.dylib": inner}
    assert not audit(make_wheel(tmp_path, files, tag=MACOS_TAG)).failed
    link_library(inner, "int renamed;", MACOS)
    assert audit(make_wheel(tmp_path, files, tag=MACOS_TAG)).values("unresolved-symbol") == ["answer"]
    link_library(inner, target="x86_64-apple-macos11")
    finding = audit(make_wheel(tmp_path, files, tag=MACOS_TAG)).findings("unresolved-library")[0]
    assert finding["value"] == "@rpath/libinner.dylib"
    assert finding["notes"][-1].endswith("the file there is for x86_64")


def test_executable_path_is_that_of_each_program(tmp_path):
    inner = link_library(tmp_path / "libinner.dylib", target=MACOS)
    words = [inner, "-fixup_chains", "-rpath", "@executable_path/../lib"]
    outer = link_library(tmp_path / "libouter.dylib", CALLER, MACOS, link=words)
    code = compile_object(tmp_path / "main.o", "int main(void) { return 0; }", MACOS)
    program = tmp_path / "program"
    machine = ["-arch", "arm64", "-platform_version", "macos", "11", "11"]
    rpaths = ["-rpath", "@loader_path/../shared", "-rpath", "@loader_path/../../shared"]
    tool("ld64.lld", *machine, "-o", program, code, outer, *rpaths)
    files = {"bin/first": program, "shared/libouter.dylib": outer, "lib/libinner.dylib": inner}
    assert not audit(make_conda(tmp_path, files, subdir="osx-arm64")).failed
    report = audit(make_conda(tmp_path, files | {"libexec/demo/second": program}, subdir="osx-arm64"))
    assert report.values("unresolved-library") == ["@rpath/libinner.dylib"]


def test_windows_imports_by_name_ordinal_and_forwarder(tmp_path):
    def dll(name, source, *link):
        return link_library(tmp_path / name, source, WINDOWS, language="c++", link=link)

    source = 'extern "C" { int answer() { return 1; } int secret() { return 2; } } struct %s Table { void add(); };'
    source += "void Table::add() {}"
    dll("foo.dll", source % "__declspec(dllexport)", "/export:answer", "/export:secret,@7,NONAME")
    caller = 'extern "C" int answer(), secret(); struct Table { void add(); };'
    caller += "__declspec(dllexport) int use(Table& table) { table.add(); return answer() + secret(); }"
    core = dll("_core.pyd", caller, tmp_path / "foo.lib")

    def unresolved(provider, **more):
        files = {"demo/_core.pyd": core, "demo/FOO.DLL": provider} | {f"demo/{k}.dll": v for k, v in more.items()}
        findings = audit(make_wheel(tmp_path, files, tag=WINDOWS_TAG)).findings("unresolved-symbol")
        return {finding["value"]: finding["detail"] for finding in findings}

    assert not unresolved(tmp_path / "foo.dll")
    found = unresolved(dll("foo.dll", source % "", "/export:answer", "/export:secret,@8,NONAME"))
    assert set(found) == {"#7", "Table::add()"} and "__declspec(dllexport)" in found["Table::add()"]
    forwarding = dll("foo.dll", source % "__declspec(dllexport)", "/export:answer=real.answer", "/export:secret,@7")
    assert not unresolved(forwarding, real=dll("real.dll", source % "", "/export:answer"))
    assert set(unresolved(forwarding, real=dll("real.dll", source % "", "/export:secret"))) == {"answer"}


def test_an_environment_is_judged_as_it_is_installed(tmp_path):
    bundled = library(tmp_path / "libfoo-0123abcd.so.1")
    site = tmp_path / "venv/lib/python3.12/site-packages"
    core = library(tmp_path / "_core.so", CALLER, [bundled], "$ORIGIN/../demo.libs")
    wheel = make_wheel(tmp_path, {"demo/_core.so": core, f"demo.libs/{bundled.name}": bundled}, tag=LINUX_TAG)
    shutil.unpack_archive(wheel, site, "zip")
    (tmp_path / "venv/pyvenv.cfg").write_text("home = /usr/bin\n")
    assert audit(tmp_path / "venv").status("unresolved-library") == "passed"
    (site / "demo.libs" / bundled.name).unlink()
    assert severity(audit(tmp_path / "venv"), "unresolved-library") == "error"


def test_two_wheels_that_own_one_file(tmp_path):
    shared = {"cv/__init__.py": "", "cv/LICENSE": "MIT"}
    full, slim = (make_wheel(tmp_path, shared | {"cv/core.py": name}, name=name) for name in ("full", "slim"))
    assert audit(full, "--with", slim).values("file-clash") == ["cv/LICENSE", "cv/core.py"]
    for wheel in (full, slim):
        shutil.unpack_archive(wheel, tmp_path / "site-packages", "zip")
    findings = audit(tmp_path / "site-packages").findings("file-clash")
    assert findings[-1]["detail"] == "is installed by full and slim, with different contents"


@pytest.mark.parametrize(
    ("conf", "variables", "status"),
    [("/opt/foo/lib", [], "passed"), ("", ["LD_LIBRARY_PATH=/opt/foo/lib"], "passed"), ("", [], "failed")],
)
def test_an_images_own_libraries_are_the_system(tmp_path, foo, module, conf, variables, status):
    files = {
        "usr/lib/python3/dist-packages/demo/_core.so": module(None),
        "opt/foo-1/lib/libfoo.so.1": foo,
        "etc/ld.so.conf": "include /etc/ld.so.conf.d/*.conf\ninclude ld.so.conf\n",
        "etc/ld.so.conf.d/foo.conf": f"# foo\n{conf}\n",
    }
    layer = f"{'0' * 64}/layer.tar"
    image = {
        "manifest.json": json.dumps([{"Config": "config.json", "Layers": [layer]}]),
        "config.json": json.dumps({"config": {"Env": variables}}),
        layer: tar_bytes(files, links={"opt/foo": "/opt/foo-1"}),
    }
    (tmp_path / "image.tar").write_bytes(tar_bytes(image))
    assert audit(tmp_path / "image.tar").status("unresolved-library") == status


def test_two_thousand_libraries_in_one_cycle(tmp_path):
    last = library(tmp_path / "libB0000.so")
    template = library(tmp_path / "libA0000.so", CALLER + "int answer(void) { return 1; }", [last]).read_bytes()
    files = {
        f"demo/libN{i:04}.so": template.replace(b"A0000", b"N%04d" % i).replace(b"B0000", b"N%04d" % ((i + 1) % 2000))
        for i in range(2000)
    }
    core = library(tmp_path / "_core.so", CALLER, [last], "$ORIGIN").read_bytes()
    files["demo/_core.so"] = core.replace(b"B0000", b"N0000")
    assert not audit(make_wheel(tmp_path, files, tag=LINUX_TAG)).failed
    del files["demo/libN1999.so"]
    assert audit(make_wheel(tmp_path, files, tag=LINUX_TAG)).values("unresolved-library") == ["libN1999.so"]
