require 'minitest/autorun'

class SpawnsTest < Minitest::Test
  i_suck_and_my_tests_are_order_dependent!

  def test_before; end

  def test_runs_minitest
    raise Interrupt if ENV['INTERRUPT']
    system({ 'INNER' => '1' }, 'ruby', __FILE__, '-v', '--seed', '1', '-n', 'test_before') unless ENV['INNER']
  end

  def test_the_last; end
end
