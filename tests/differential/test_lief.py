"""What LIEF reads for the program: against our own readers, llvm-rc, llvm-readobj and osslsigncode."""

import os
import random
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from support.packages import make_zip
from support.program import BUILD, check, inspect, run
from support.readobj import field, llvm, probe
from support.sanitizers import skip_if_sanitized
from support.toolchain import LINUX, MACOS, WINDOWS, link_library, tool

PACK = ["--extend", "builtin:hardening"]
WINDOWS_32 = "i686-pc-windows-msvc"
EXPORT = "__declspec(dllexport) int answer(void) { return 42; }\n"


def by_file(files, fact):
    found = {}
    for value in inspect(make_zip(Path("all.zip"), files), fact):
        found.setdefault(value["file"], []).append(value)
    return found


def test_lief_rereads_each_format_as_our_readers_do(tmp_path):
    user = "int answer(void); int ask(void) { return answer(); }"
    dll = link_library(tmp_path / "base.dll", EXPORT, WINDOWS)
    paths = [
        link_library(tmp_path / "user.dll", user, WINDOWS, link=[dll.with_suffix(".lib"), "/export:ask"]),
        link_library(
            tmp_path / "user.so",
            user,
            link=[link_library(tmp_path / "base.so", link=["-soname=base.so"]), "-soname=user.so", "-rpath=$ORIGIN:/a"],
        ),
    ]
    for target in (MACOS, "x86_64-apple-macos13"):
        base = link_library(tmp_path / target / "base.dylib", target=target)
        link = [base, "-rpath", "@loader_path", "-undefined", "dynamic_lookup"]
        paths.append(link_library(tmp_path / target / "user.dylib", user, target, link=link))
    llvm("lipo", "-create", *paths[-2:], "-output", "fat.dylib")
    for path in [*paths, "fat.dylib"]:
        ours, theirs = probe(path, "--lief", path)
        columns = ["libraries", "search_paths", "exports", "imports"]
        expected = [
            {"soname": binary["soname"]} | {key: [row[0] for row in binary[key]] for key in columns}
            for binary in ours["binaries"]
        ]
        assert theirs == [view | {"imports": sorted(view["imports"])} for view in expected]
        assert all(view["exports"] == ["ask"] and "answer" in view["imports"] for view in theirs)


def test_lief_gets_no_file_that_is_damaged_foreign_or_huge(tmp_path):
    whole = link_library(tmp_path / "whole.so", target=LINUX)
    Path("cut.so").write_bytes(whole.read_bytes()[:700])
    Path("text").write_text("MZ is how this text starts")
    os.truncate(whole, 65 << 20)
    cut, text, huge = probe("--lief", "cut.so", "--lief", "text", "--lief", whole)
    assert "runs past the end" in cut
    assert text == "it is not an ELF, Mach-O or PE binary"
    assert "--limit reread-size=" in huge


def with_resource(name, strings, before=""):
    values = "\n".join(f'VALUE "{key}", L"{value}"' for key, value in strings.items())
    table = f'BLOCK "StringFileInfo" {{ BLOCK "040904b0" {{ {values} }} }}' if strings else ""
    Path("demo.rc").write_text(f"{before}\n1 VERSIONINFO FILEVERSION 1,1,1,23 PRODUCTVERSION 4,3,2,1 {{ {table} }}\n")
    llvm("rc", "/no-preprocess", "/c", "65001", "/fo", "demo.res", "demo.rc")
    return link_library(Path(name), EXPORT, WINDOWS, link=["demo.res"]).read_bytes()


def test_the_version_resource_is_what_the_compiler_was_given():
    full = {"ProductVersion": "1.1.1w", "FileVersion": "9", "ProductName": "Démo ☃", "CompanyName": "A & B "}
    files = {
        "full.dll": with_resource("a.dll", full | {"OriginalFilename": "demo.dll"}, '1 RCDATA { "other" }'),
        "commas.dll": with_resource("a.dll", {"FileVersion": "1, 2, 0, 7", "InternalName": "inner"}),
        "numbers.dll": with_resource("a.dll", {}),
        "none.dll": link_library(Path("a.dll"), EXPORT, WINDOWS).read_bytes(),
    }
    files["damaged.dll"] = files["full.dll"].replace("VS_VERSION".encode("utf-16-le"), bytes(20))
    keys = ["value", "product", "company", "name", "file-version"]
    found = {name: [value[key] for key in keys] for name, (value,) in by_file(files, "version-resource").items()}
    assert found == {
        "full.dll": ["1.1.1w", "Démo ☃", "A & B", "demo.dll", "1.1.1.23"],
        "commas.dll": ["1.2.0.7", "", "", "inner", "1.1.1.23"],
        "numbers.dll": ["4.3.2.1", "", "", "", "1.1.1.23"],
    }
    assert list(by_file(files, "damaged-version-resource")) == ["damaged.dll"]


def with_load_config(target, cookie, guard):
    """The C runtime's own definition, in which the linker fills in the table and the flags."""
    cookie_at, table_at = (15, 20) if target == WINDOWS_32 else (11, 16)
    source = f"""{EXPORT}
    extern char __guard_fids_table[], __guard_fids_count[], __guard_flags[];
    void* cookie;
    void* const _load_config_used[40] = {{(void*)(40 * sizeof(void*)), [{cookie_at}] = {"&cookie" if cookie else 0},
      [{table_at}] = __guard_fids_table, __guard_fids_count, __guard_flags}};"""
    link = [f"/guard:{guard}", "/safeseh:no", "/base:0x10000000"]
    return link_library(Path(f"{target}-{cookie}-{guard}.dll"), source, target, link=link)


def test_the_load_configuration_agrees_with_llvm():
    cases = [(target, cookie, guard) for target in (WINDOWS, WINDOWS_32) for cookie in (0, 1) for guard in ("no", "cf")]
    paths = [with_load_config(*case) for case in cases]
    found = by_file({path.name: path.read_bytes() for path in paths}, "load-config")
    for path, (_, cookie, guard) in zip(paths, cases, strict=True):
        shown = llvm("readobj", "--coff-load-config", path)
        theirs = ("CF_FUNCTION_TABLE_PRESENT" in shown, field("SecurityCookie", shown) != "0x0")
        ours = {value["value"]: value["state"] == "on" for value in found[path.name]}
        assert (ours["cfg"], ours["stack-protector"]) == theirs == (guard == "cf", bool(cookie)), path


def sign(path, digest="sha256", key="rsa:2048"):
    if not shutil.which("osslsigncode"):
        pytest.skip("needs osslsigncode")
    curve = ["-pkeyopt", "ec_paramgen_curve:P-256"] if key == "ec" else []
    pair = ["-keyout", "key.pem", "-out", "cert.pem", "-subj", "/CN=Demo Signer"]
    tool("openssl", "req", "-x509", "-newkey", key, *curve, "-nodes", *pair)
    signed = Path(f"{digest}-{path.name}")
    tool("osslsigncode", "sign", "-certs", "cert.pem", "-key", "key.pem", "-h", digest, "-in", path, "-out", signed)
    return signed.read_bytes()


def changed(data, offset):
    return data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1 :]


def test_authenticode_agrees_with_osslsigncode():
    # Over one stretch of the hash, and of an odd length, which signing pads.
    large = link_library(Path("large.dll"), EXPORT + "__declspec(dllexport) char data[1500000] = {1};", WINDOWS)
    large.write_bytes(large.read_bytes() + b"odd")
    small = link_library(Path("small.dll"), EXPORT, WINDOWS_32, link=["/safeseh:no"])
    files, verified = {"unsigned.dll": small.read_bytes()}, {}
    for path, digest, key in [(large, "sha256", "rsa:2048"), (small, "sha1", "rsa:2048"), (small, "sha512", "ec")]:
        signed = sign(path, digest, key)
        header = struct.unpack_from("<I", signed, 60)[0]
        variants = {
            "whole": signed,
            "checksum": changed(signed, header + 88),
            "time": changed(signed, header + 8),
            "padding": changed(signed, path.stat().st_size - 9),
            "proof": changed(signed, len(signed) - 20),
            "appended": signed + bytes(8),
            "cut": signed[: path.stat().st_size],
        }
        for variant, data in variants.items():
            name = f"{digest}-{variant}.dll"
            files[name] = data
            Path(name).write_bytes(data)
            done = subprocess.run(["osslsigncode", "verify", "-CAfile", "cert.pem", "-in", name], capture_output=True)
            verified[name] = "valid" if done.returncode == 0 else "broken"
    found = {name: value for name, (value,) in by_file(files, "authenticode").items()}
    assert {name: value["value"] for name, value in found.items()} == verified | {"unsigned.dll": "absent"}
    assert list(verified.values()).count("valid") == 6
    assert [found["sha1-whole.dll"][key] for key in ("digest", "signer")] == ["sha1", "CN=Demo Signer"]

    report = check("sha1-time.dll", *PACK)
    assert [finding["detail"] for finding in report.findings("broken-authenticode")] == [
        "the file was changed after signing"
    ]
    limited = run("check", "sha1-whole.dll", *PACK, "--select", "broken-authenticode", "--limit", "signature-size=100")
    assert (limited.returncode, "signature-size" in limited.stdout) == (2, True)


def test_damaged_records_never_crash_or_make_a_file_malformed():
    generator = random.Random(17)
    resource = with_resource("a.dll", {"ProductVersion": "1.0", "ProductName": "Demo"})
    config = with_load_config(WINDOWS, 1, "cf").read_bytes()
    signed = sign(Path("a.dll"))
    start = resource.index("VS_VERSION".encode("utf-16-le"))
    fields = config.index(struct.pack("<Q", 320), 1024)
    regions = [(resource, start - 94, start + 260), (config, fields + 4, fields + 160)]
    regions += [(signed, len(resource), len(signed))]
    files = {}
    for index in range(900):
        data, low, high = regions[index % 3]
        data = bytearray(data)
        for _ in range(generator.randint(1, 6)):
            data[generator.randrange(low, high)] = generator.choice([0, 1, 0x7F, 0xD8, 0xFF, generator.randrange(256)])
        files[f"{index}.dll"] = bytes(data)
    assert len(by_file(files, "load-config")) == len(by_file(files, "authenticode")) == len(files)
    assert 0 < len(by_file(files, "damaged-version-resource")) < 300


def test_only_the_rules_that_need_lief_load_it(tmp_path):
    skip_if_sanitized("a copy of the program is large")
    dll = with_load_config(WINDOWS, 1, "cf")
    (tmp_path / "bin").mkdir()
    program = shutil.copy(BUILD / "wheelgate", "bin")

    def alone(*words):
        return subprocess.run([program, *words], capture_output=True, text=True)

    assert alone("check", dll, "--snapshot", "old.snapshot").returncode == 0
    assert alone("diff", "old.snapshot", dll).returncode == 0
    done = alone("check", dll, *PACK, "--select", "no-cfg")
    assert (done.returncode, "wheelgate-lief.so" in done.stdout) == (2, True)
    (tmp_path / "libexec/wheelgate").mkdir(parents=True)
    shutil.copy(BUILD / "wheelgate-lief.so", "libexec/wheelgate")
    assert alone("check", dll, *PACK, "--select", "no-cfg").returncode == 0
