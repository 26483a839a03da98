def test_adds():
    pass


def test_pays():
    raise ValueError
