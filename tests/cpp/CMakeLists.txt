include(googletest.cmake)
include(GoogleTest)

# The first needs no built-in kernel, which keeps its build under ThreadSanitizer short.
add_executable(mk_runtime_tests test_cpu.cpp test_runtime.cpp)
target_link_libraries(mk_runtime_tests PRIVATE mk_cpu GTest::gtest_main)
add_executable(mk_tests test_arrays.cpp test_cuda.cpp test_plans.cpp)
target_link_libraries(mk_tests PRIVATE mk_ops GTest::gtest_main)

foreach(tests mk_runtime_tests mk_tests)
  target_compile_options(${tests} PRIVATE -Wall -Wextra -O0)
  set_target_properties(${tests} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  gtest_discover_tests(${tests} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
endforeach()

add_executable(mk_planted_faults EXCLUDE_FROM_ALL planted_faults.cpp)
target_link_libraries(mk_planted_faults PRIVATE mk_cpu)
