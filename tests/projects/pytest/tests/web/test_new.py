from trail import trace


def test_new() -> None:
    trace("new")
