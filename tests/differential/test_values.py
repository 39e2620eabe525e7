"""Versions, requirements, markers, file names and match specs, against `packaging` and conda themselves."""

import json
import random
import re
import subprocess

import pytest
from conda.exceptions import CondaError
from conda.models.match_spec import MatchSpec
from conda.models.version import VersionOrder
from packaging.markers import Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version
from support.program import BUILD

COUNT = 4000
NUMBERS = ["0", "0", "1", "1", "2", "3", "10", "01", "99999999999999999999"]
ENVIRONMENT = {
    "python_version": "3.10",
    "python_full_version": "3.10.2",
    "implementation_version": "3.10.2",
    "implementation_name": "cpython",
    "platform_python_implementation": "CPython",
    "platform_release": "6.1.0-generic",
    "platform_version": "1",
    "platform_system": "Linux",
    "platform_machine": "x86_64",
    "sys_platform": "linux",
    "os_name": "posix",
    "extra": "Dev_Tools",
}


class Maker(random.Random):
    def maybe(self, text, chance=0.3):
        return text if self.random() < chance else ""

    def some(self, make, separator, most=3):
        return separator.join(make() for _ in range(self.randint(1, most)))

    def mutated(self, text, alphabet=" .-_+!*,;()[]<>=~'\"@01av"):
        for _ in range(self.choice([0, 0, 1, 2])):
            at = self.randint(0, len(text))
            text = text[:at] + self.maybe(self.choice(alphabet), 0.7) + text[at + self.randint(0, 1) :]
        return text

    def release(self):
        return self.maybe("1!", 0.03) + self.some(lambda: self.choice(NUMBERS[: self.choice([4, 4, 9])]), ".")

    def suffix(self, *words):
        separators = ["", "", ".", "-", "_"]
        return self.maybe(self.choice(separators) + self.choice(words) + self.choice(["", "0", "1", "2", ".1"]))

    def version(self):
        text = self.maybe("v", 0.05) + self.release() + self.suffix("a", "B", "rc", "alpha", "c", "pre", "preview")
        text += self.suffix("post", "r", "rev") + self.suffix("dev")
        return text + self.maybe("+" + self.some(lambda: self.choice(["cu12", "1", "02", "10", "A"]), "."), 0.1)

    def clause(self):
        if self.random() < 0.15:
            return self.choice(["==", "!="]) + self.release() + ".*"
        relation = self.choice(["==", "!=", "<", ">", "<=", ">=", "~="])
        return relation + self.maybe(" ") + self.version()

    def specifiers(self):
        return self.maybe("===1.0,", 0.02) + self.some(self.clause, self.choice([",", " , "]))

    def comparison(self):
        name = self.choice([*ENVIRONMENT, "os.name", "python_implementation", "extras"])
        value = self.choice([ENVIRONMENT.get(name, "posix"), "3.9", "3.10.*", "3.10.4", "linux2 win32", "dev-tools"])
        quote = self.choice("'\"")
        sides = [name, quote + value + quote][:: self.choice([1, 1, 1, -1])]
        return self.choice(["==", "== ", " != ", "<", ">=", "<=", ">", "~=", "===", " in ", " not in "]).join(sides)

    def marker(self, depth=2):
        if depth == 0 or self.random() < 0.4:
            return self.comparison()
        chain = self.marker(depth - 1) + self.choice([" and ", " or "]) + self.marker(depth - 1)
        return self.choice(["{}", "({})"]).format(chain)

    def name(self):
        return self.some(lambda: self.choice(["demo", "Lib", "3"]), self.choice([".", "_", "-", "__"]), 2)

    def requirement(self):
        middle = self.choice(["", self.specifiers(), f" ({self.specifiers()})", " @ file:///demo.whl "])
        return self.name() + self.maybe(f"[{self.some(self.name, ', ')}]") + middle + self.maybe(";" + self.marker(1))

    def conda_version(self):
        words = ["", "", "", "", "a", "rc1", "dev", "post", "post2", "d", "_", "B0"]
        text = self.some(lambda: self.maybe(self.choice(NUMBERS), 0.95) + self.choice(words), self.choice("..._"))
        return self.maybe("1!", 0.03) + text + self.maybe("+" + self.choice(["1", "a.1", "1_2"]), 0.1)

    def conda_clause(self):
        version = self.choice([self.release, self.release, self.conda_version])()
        relation = self.choice(["", "", "=", "==", "!=", "<", "<=", ">", ">=", "~="])
        return relation + version + self.choice(["", "", "", ".*", "*", ".*.1"])

    def match_spec(self):
        version = self.some(lambda: self.some(self.conda_clause, ",", 2), "|", 2)
        build = self.choice(["py_0", "py*", "*_1", "*"])
        forms = ["{0}", "{0} {1}", "{0} {1} {2}", "{0}={1}", "{0}={1}={2}", "main::{0} {1}"]
        return self.mutated(self.choice(forms).format(self.name(), version, build), " .-_+*,|<>=!01a")


@pytest.fixture
def make():
    return Maker(440)


def ask(operation, cases):
    questions = json.dumps([[operation, *case] for case in cases])
    done = subprocess.run([BUILD / "probe-values"], input=questions, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except (ValueError, CondaError):
        return None


def assert_agree(operation, cases, truth):
    expected = [attempt(truth, *case) for case in cases]
    assert sum(answer is not None for answer in expected) > len(cases) / 5, "too few of the inputs are valid"
    wrong = [row for row in zip(cases, ask(operation, cases), expected, strict=True) if row[1] != row[2]]
    assert not wrong, "\n".join(f"{case[:2]}: {ours}, not {theirs}" for case, ours, theirs in wrong[:20])


def order(a, b):
    return (a > b) - (a < b)


def test_versions_have_the_same_normal_form(make):
    assert_agree("version", [[make.mutated(make.version())] for _ in range(COUNT)], lambda text: str(Version(text)))


def test_versions_have_the_same_order(make):
    cases = [[make.version(), make.version()] for _ in range(COUNT)]
    assert_agree("order", cases, lambda a, b: order(Version(a), Version(b)))


def test_specifiers_contain_the_same_versions(make):
    cases = [[make.mutated(make.specifiers()), make.version()] for _ in range(COUNT)]
    cases += [[make.clause(), make.version()] for _ in range(COUNT)]
    assert_agree("contains", cases, lambda text, version: SpecifierSet(text).contains(Version(version), True))


def test_specifiers_overlap_alike(make):
    cases = [[make.some(make.clause, ",", 2), make.clause()] for _ in range(COUNT)]
    assert_agree("overlaps", cases, lambda a, b: not (SpecifierSet(a) & SpecifierSet(b)).is_unsatisfiable())


def test_markers_evaluate_alike(make):
    def truth(text, *_):
        try:
            return Marker(text).evaluate(ENVIRONMENT)
        except (UndefinedComparison, UndefinedEnvironmentName):
            return "unknown"

    variables = [word for pair in ENVIRONMENT.items() for word in pair]
    texts = [make.mutated(make.marker()) for _ in range(COUNT)]
    # packaging stops at a comparison with no meaning even where the rest decides the marker.
    texts = [text for text in texts if attempt(truth, text) != "unknown"] + [make.comparison() for _ in range(COUNT)]
    assert_agree("marker", [[text, *variables] for text in texts], truth)


def test_an_answer_with_unknown_variables_holds_for_all_their_values(make):
    texts = [text for text in (make.marker() for _ in range(COUNT)) if not re.search("extras|~=|===", text)]
    answers = ask("marker", [[text, "python_version", "3.10", "os_name", "posix"] for text in texts])
    assert {True, False, "unknown"} == set(answers)
    for text, answer in zip(texts, answers, strict=True):
        for patch, system in [(0, "linux"), (4, "darwin"), (12, "linux2")] if answer != "unknown" else []:
            varied = {"python_full_version": f"3.10.{patch}", "sys_platform": system}
            assert Marker(text).evaluate(ENVIRONMENT | varied) == answer, text


def test_requirements_keep_their_meaning_in_canonical_text(make):
    def meaning(text):
        parsed = Requirement(text)
        clauses = {
            (one.operator, one.version.endswith(".*"), one.version.removesuffix(".*")) for one in parsed.specifier
        }
        clauses = {(relation, star, attempt(Version, version) or version) for relation, star, version in clauses}
        name, *extras = (canonicalize_name(name, validate=True) for name in [parsed.name, *parsed.extras])
        return name, set(extras), clauses, parsed.url, re.sub("[()]", "", str(parsed.marker))

    texts = [make.mutated(make.requirement()) for _ in range(2 * COUNT)]
    # Where the text after "===" ends is not defined for mutated input.
    texts = [text for text in texts if "===" not in text.partition(";")[0]]
    for text, ours in zip(texts, ask("requirement", [[text] for text in texts]), strict=True):
        assert (ours and meaning(ours)) == attempt(meaning, text), text


def test_requirements_are_equal_when_packaging_says_so():
    texts = [
        "a-b==1.0",
        "A_B (==1.0.0)",
        "a.b == 1",
        "a-b==1.0.*",
        "a-b~=1.0",
        "a-b~=1.0.0",
        "a-b>=1,<2",
        "a-b<2.0,>=1",
    ]
    texts += ["a[X_y,z]", "a[z,x-y]", "a; os.name=='nt'", 'a ;(os_name == "nt")', "a;extra=='X_y'", "a;extra=='x-y'"]
    keys = dict(zip(texts, ask("key", [[text] for text in texts]), strict=True))
    for a in texts:
        assert [b for b in texts if keys[a] == keys[b]] == [b for b in texts if Requirement(a) == Requirement(b)]


def test_wheel_names_parse_alike(make):
    def truth(file):
        name, version, _, tags = parse_wheel_filename(file)
        ordered = sorted(tags, key=lambda tag: (tag.interpreter, tag.abi, tag.platform))
        return [name, str(version), *map(str, ordered)]

    tags = ["py2.py3-none-any", "cp39-abi3-manylinux_2_17_x86_64.manylinux2014_x86_64", "CP313-cp313t-win32"]
    names = [f"{make.name()}-{make.version()}{make.maybe('-1b')}-{make.choice(tags)}.whl" for _ in range(COUNT)]
    assert_agree("wheel", [[make.mutated(name)] for name in names], truth)


def test_sdist_names_parse_alike(make):
    names = [f"{make.name()}-{make.version()}{make.choice(['.tar.gz', '.zip', '.tgz'])}" for _ in range(COUNT)]
    assert_agree(
        "sdist", [[make.mutated(name)] for name in names], lambda name: [*map(str, parse_sdist_filename(name))]
    )


def test_conda_versions_have_the_same_order(make):
    cases = [[make.mutated(make.conda_version()), make.conda_version()] for _ in range(2 * COUNT)]
    assert_agree("conda-order", cases, lambda a, b: order(VersionOrder(a), VersionOrder(b)))


def test_match_specs_match_the_same_packages(make):
    def truth(text, *packages):
        spec = MatchSpec(text)
        for version in re.findall(r"(?:^|[,|])~=([^,|]*)", spec.get_raw_value("version") or ""):
            VersionOrder(version.rpartition(".")[0])  # conda notices this fault only when it comes to use the clause
        records = [
            {"version": version, "build": build} for version, build in zip(packages[::2], packages[1::2], strict=True)
        ]
        fits = [
            all(spec.get(key) is None or spec._match_components[key].match(record[key]) for key in record)
            for record in records
        ]
        return [spec.get_raw_value("name"), "".join(str(int(fit)) for fit in fits)]

    versions = ["0", "0.1", "1", "1.0", "1.0.1", "1.1", "1.1a", "1.1.dev", "1.10", "2", "1!0", "1+1"]
    packages = [word for version in versions for word in (version, make.choice(["py_0", "h_1"]))]
    texts = [make.match_spec() for _ in range(COUNT)]
    # conda reads no text at all, and a name with a lone operator, as "anything".
    texts = [text for text in texts if not re.fullmatch(r"|[^ <>=!]+[<>=!]", text)]
    texts += [
        "a[version='>=1,<2', build=py*]",
        'a >=1[build="*_1"]',
        "a[version='(0|1),<1']",
        r"a ^1\.1.*$",
        "a 1 # b",
        "a 0**",
    ]
    assert_agree("match", [[text, *packages] for text in texts], truth)
