"""Holds the rules about imports to real imports of damaged wheels. deletions.py runs the same on any wheels."""

from corpus.deletions import is_wrong, run_trials
from published import fetch

WHEELS = {
    "packaging-26.4-py3-none-any.whl": "81383611a09c1bc0b08b76e0fd5829d7c6824c65b27a6aee339da133f4233ea2",
    "click-8.5.1-py3-none-any.whl": "8bb5376d2006950386f8c6427613334a2acadc5f559cb80e638d00b4df957e37",
    "urllib3-2.8.1-py3-none-any.whl": "12e17a1ecf5a4b92c85b50e43c624b039033bf0ffadb98f77cd8e53fa57b0435",
    "idna-3.22-py3-none-any.whl": "31a31af1332d71003834bba75d6ace36b5c68932a27e803d745d3fb0e78988e4",
    "jinja2-3.1.6-py3-none-any.whl": "85ece4451f492d0c13c5dd7c13a64681a86afae63a5f347908daf103ce6d2f67",
    "markupsafe-3.0.4-cp312-cp312-manylinux2014_x86_64.manylinux_2_17_x86_64.manylinux_2_28_x86_64.whl": (
        "8e124f974786f831d6043728e38296969d3579db8896fe004682f5758e613581"
    ),
    "werkzeug-3.1.9-py3-none-any.whl": "6392e50c78460ba618e5b21f08a71f59c99ce99cdc6cf6e3dd7e6ccca8754fab",
    "h11-0.16.0-py3-none-any.whl": "63cf8bbe7522de3bf65932fda1d9c2772064ffb3dae62d55932da54b31cb6c86",
    "certifi-2026.10.19.post1-py3-none-any.whl": "1324c476b4811eff41a8bc2122cd0bbd4d9c7234c725446d99ab1612b3a7fdd2",
    "sqlparse-0.6.1-py3-none-any.whl": "3be5a72d04c873d690d7c6dedd33d6fae2ef82759881ceec02fc2efd0cba564f",
    "attrs-26.2.0-py3-none-any.whl": "8ce5fc34601b12750c76ec11f80e940ae90a292b2f881d7f20a2a5a7a6a5f410",
    "jmespath-1.1.0-py3-none-any.whl": "a5663118de4908c91729bea0acadca56526eb2698e83de10cd116ae0f4e97c64",
}


def test_a_deletion_that_breaks_an_import_is_reported():
    trials = run_trials([fetch(*pin) for pin in WHEELS.items()], count=20, seed=1)
    trials = [trial for trial in trials if not trial.is_dynamic]
    dying = [trial for trial in trials if trial.truth == "dies"]
    broken = [trial for trial in trials if trial.truth == "broken"]
    assert len(dying) >= 20
    assert len(broken) >= 5
    assert [trial for trial in trials if trial.truth != "broken" and is_wrong(trial)] == []
    assert sum(map(is_wrong, broken)) <= len(broken) / 10
