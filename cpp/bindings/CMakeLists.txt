find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
# The hot code is all in the library, so link-time optimisation would only slow the build.
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_compile_options(_core PRIVATE -O1)
target_precompile_headers(_core PRIVATE <pybind11/numpy.h>)
target_compile_definitions(_core PRIVATE SBMKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE sbmkit)
install(TARGETS _core DESTINATION sbmkit)
