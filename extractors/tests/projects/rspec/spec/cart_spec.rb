RSpec.describe "Cart" do
  it("adds") { sleep 0.15 }
  it("totals") { expect(2 + 2).to eq(3) }
  it("removes") { raise ArgumentError, "empty cart" }
  it("merges", skip: "not yet") {}
  it("rounds", pending: "rounds down") { expect(0.4.round).to eq(1) }
  it("grows", pending: "may overflow") {}

  context "with a coupon" do
    ["1.50 EUR", "a b [x]"].each do |price|
      it("prices #{price}") { expect(price).to match(/^\d/) }
    end
  end
end
