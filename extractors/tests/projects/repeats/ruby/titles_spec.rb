describe 'Page' do
  it("renders a title\nand a body") { nil }
  it("renders a list\nof items") { raise 'no list' }
  it('is interrupted') { Process.kill('INT', Process.pid) && sleep(0.1) if ENV['INTERRUPT'] }
  it('is the last') { nil }
end
