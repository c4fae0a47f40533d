import pytest

pytest.register_assert_rewrite(
    "harness.apps", "harness.client", "harness.desktop", "harness.ubuntu", "harness.waiting", "harness.walk"
)
