#!/usr/bin/env bats

@test "adds" { true; }

@test "totals" {
    [ "$((1 + 1))" -eq 3 ]
}

@test "discounts" { skip "no coupons"; }
