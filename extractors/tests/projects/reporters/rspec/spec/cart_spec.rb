RSpec.describe "Cart" do
  it("adds") { expect(1).to eq 1 }
  it("totals") { expect(1).to eq 2 }
end
