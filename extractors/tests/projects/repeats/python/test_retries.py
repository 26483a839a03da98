from pathlib import Path


def test_steady():
    pass


def test_second_try():
    was_tried = Path("tried").exists()
    Path("tried").touch()
    assert was_tried


def test_broken():
    raise ValueError
