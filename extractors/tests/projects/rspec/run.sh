record rspec.log rspec
record rspec-documentation.log rspec --format documentation --profile
BROKEN=1 record rspec-load-error.log rspec
CRASH=1 record rspec-crash.log rspec --format documentation
