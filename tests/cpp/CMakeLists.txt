find_package(doctest REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(sbmkit-tests ${test_sources})
target_compile_options(sbmkit-tests PRIVATE -O1)
target_link_libraries(sbmkit-tests PRIVATE sbmkit doctest::doctest)
add_test(NAME sbmkit COMMAND sbmkit-tests)
