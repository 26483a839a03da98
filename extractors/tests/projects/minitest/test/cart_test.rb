require "minitest/autorun"

module Shop
  class CartTest < Minitest::Test
    def test_adds = sleep(0.15)
    def test_totals = assert_equal(3, 2 + 2)
    def test_removes = raise(ArgumentError, "empty cart")
    def test_merges = skip("not yet")
  end
end

describe "Cart" do
  describe "with a coupon" do
    ["1.50 EUR", "a b [x]"].each do |price|
      it("prices #{price}") { _(price).must_match(/^\d/) }
    end
  end
end
