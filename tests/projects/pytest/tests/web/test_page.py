import pytest
from trail import trace


class TestPage:
    @pytest.mark.parametrize("outcome", ["renders", "fails"], ids=["a.b", "a.b; !c"])
    def test_renders(self, outcome: str) -> None:
        trace(outcome)
        assert outcome != "fails"
