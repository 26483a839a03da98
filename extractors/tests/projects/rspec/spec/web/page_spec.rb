raise LoadError, "no templates" if ENV["BROKEN"]

$stdout.sync = true

RSpec.describe "Page" do
  it("prints a line") { puts "a whole line" }
  it("prints no line feed") { print "no line feed" }
  it("renders") { exit!(3) if ENV["CRASH"] }

  describe "#close" do
    after(:context) { raise IOError, "still open" }
    it { expect(1).to be_positive }
  end
end

RSpec.describe "Server" do
  before(:context) { raise IOError, "no server" }
  it("starts") {}
  it("stops") {}
end
