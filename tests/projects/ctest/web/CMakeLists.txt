add_traced("page" renders)
set_tests_properties(page PROPERTIES COST 100 LABELS web)
add_traced([=[page [a;b (c)]=] fails)
