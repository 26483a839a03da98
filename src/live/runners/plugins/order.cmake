# Written by failfirst. Gives the tests in ctest-order.txt descending costs, starting from the
# number on its first line. Gives the tests in ctest-labelled.txt the label on its first line. A
# name that matches no test is ignored.

function(failfirst_read file result)
  set(text "")
  if(EXISTS "${file}")
    file(READ "${file}" text)
  endif()
  string(REGEX MATCHALL "[^\n]+" lines "${text}")
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

function(failfirst_set name property value)
  string(REPLACE "%3B" ";" name "${name}")
  string(REPLACE "%5B" "[" name "${name}")
  string(REPLACE "%5D" "]" name "${name}")
  string(REPLACE "%5C" "\\" name "${name}")
  string(REPLACE "%25" "%" name "${name}")
  set_tests_properties("${name}" PROPERTIES ${property} ${value})
endfunction()

function(failfirst_apply folder)
  set(cost "")
  failfirst_read("${folder}/ctest-order.txt" names)
  foreach(name IN LISTS names)
    if(cost STREQUAL "")
      set(cost "${name}")
    else()
      # Skip cost 0, which is left for new tests.
      if(cost EQUAL 0)
        set(cost -1)
      endif()
      failfirst_set("${name}" COST ${cost})
      math(EXPR cost "${cost} - 1")
    endif()
  endforeach()

  # CTest adds our label to the test's own labels, rather than replacing them.
  set(label "")
  failfirst_read("${folder}/ctest-labelled.txt" names)
  foreach(name IN LISTS names)
    if(label)
      failfirst_set("${name}" LABELS ${label})
    else()
      set(label "${name}")
    endif()
  endforeach()
endfunction()

failfirst_apply("${CMAKE_CURRENT_LIST_DIR}")
