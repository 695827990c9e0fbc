find_package(doctest REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp)
add_executable(sbmkit-tests ${test_sources})
target_compile_options(sbmkit-tests PRIVATE -O1)
target_precompile_headers(sbmkit-tests PRIVATE <doctest/doctest.h> <algorithm> <cmath> <functional>
                                               <map> <memory> <numeric> <string> <vector>)
# This file asks doctest.h for its implementation, so it must read the header itself.
set_source_files_properties(main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(sbmkit-tests PRIVATE sbmkit doctest::doctest)
add_test(NAME sbmkit COMMAND sbmkit-tests)
