# Written by failfirst. Orders the tests of ctest-order.txt, and labels those of ctest-labelled.txt
# with its first line. A name that no test has does nothing.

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
  # A new test costs 0, and so comes before them all.
  set(cost 0)
  failfirst_read("${folder}/ctest-order.txt" names)
  foreach(name IN LISTS names)
    math(EXPR cost "${cost} - 1")
    failfirst_set("${name}" COST ${cost})
  endforeach()

  # CTest adds a label to those that the test has.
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
