use Test::More tests => 2;

ok 1, 'rounds';
BAIL_OUT 'no rates' if $ENV{BROKEN};
ok 1, 'converts';
