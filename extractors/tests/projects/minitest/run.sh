minitest() { ruby -e 'Dir["test/*_test.rb"].each { |file| require "./#{file}" }' -- --seed 1 "$@"; }

record minitest.log minitest
record minitest-verbose.log minitest --verbose
BROKEN=1 record minitest-load-error.log minitest
CRASH=1 record minitest-crash.log minitest --verbose
