from trail import trace


def test_gone() -> None:
    trace("gone")
