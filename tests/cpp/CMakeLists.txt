include(googletest.cmake)
include(GoogleTest)

add_executable(mk_tests test_arrays.cpp test_cpu.cpp test_cuda.cpp test_plans.cpp test_runtime.cpp)
target_link_libraries(mk_tests PRIVATE mk_ops GTest::gtest_main)
target_compile_options(mk_tests PRIVATE -Wall -Wextra -O1)
set_target_properties(mk_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
gtest_discover_tests(mk_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 120)
