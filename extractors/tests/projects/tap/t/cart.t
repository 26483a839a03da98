use Test::More;

ok 1, 'adds';
is 1 + 1, 3, 'totals';
subtest 'when empty' => sub {
    ok 1, 'has no items';
    ok 0, 'checks out';
    done_testing;
};
SKIP: { skip 'no coupons', 1 }
TODO: { local $TODO = 'no carrier'; ok 0, 'ships' }
done_testing;
