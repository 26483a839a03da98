add_test(steady true)
add_test(second_try sh -c "test -e tried || { touch tried; false; }")
