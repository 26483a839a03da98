from shop.pages import title


def test_title():
    assert title("a cart") == "[A Cart]"
