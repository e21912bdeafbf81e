enable_language(C)

add_executable(needsim_c_tests interface_test.cpp walking_test.cpp)
target_link_libraries(needsim_c_tests PRIVATE needsim::c GTest::gtest_main Threads::Threads)
target_compile_features(needsim_c_tests PRIVATE cxx_std_20)
target_compile_options(needsim_c_tests PRIVATE -O0)
add_test(NAME TheCInterface COMMAND needsim_c_tests)

add_executable(needsim_c_example example.c)
add_executable(needsim_c_frame ../benchmarks/frame.c)
add_executable(needsim_c_lives lives.c)
set(programs needsim_c_example needsim_c_frame needsim_c_lives)
foreach(program IN LISTS programs)
  target_link_libraries(${program} PRIVATE needsim::c)
  set_target_properties(${program} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
endforeach()
# Beside the library, where Windows looks for it.
set_target_properties(needsim_c_tests ${programs} PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/cpp)

# Hunger is at 0.25 after 12 hours, full an hour later, and at 1 - 11 / 16 by the day's end.
add_test(NAME ACProgramRunsOnTheLibrary COMMAND needsim_c_example ${CMAKE_CURRENT_SOURCE_DIR}/example.json)
set_tests_properties(ACProgramRunsOnTheLibrary PROPERTIES
                     PASS_REGULAR_EXPRESSION "12.00 h: character 2 starts to eat\r?\nmoods: 0.31[23] 0.31[23]")
