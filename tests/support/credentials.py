"""Made-up credentials. They are drawn when a test runs, so that the repository holds none."""

import random
import string


def drawn(length, alphabet=string.ascii_letters + string.digits, seed=0):
    return "".join(random.Random(length + 1000 * seed).choices(alphabet, k=length))


def token(seed=0):
    return "ghp_" + drawn(36, seed=seed)
