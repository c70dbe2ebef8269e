import os
import shutil

import pytest


@pytest.fixture(scope="session")
def program():
    def find(*names):
        if not (found := next(filter(None, map(shutil.which, names)), None)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
        return found

    return find
