require "minitest/autorun"

raise LoadError, "no templates" if ENV["BROKEN"]

class PageTest < Minitest::Test
  def test_prints_a_line = puts("a whole line")
  def test_prints_no_line_feed = print("no line feed")
  def test_renders = ENV["CRASH"] && exit!(3)
end

class ServerTest < Minitest::Test
  def setup = raise(IOError, "no server")
  def test_starts = pass
end
