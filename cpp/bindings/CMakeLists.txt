find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB binding_sources CONFIGURE_DEPENDS *.cpp)
# The hot code is all in the library, so link-time optimisation would only slow the build.
pybind11_add_module(_core NO_EXTRAS ${binding_sources})
target_compile_options(_core PRIVATE -O1)
# Each unit compiles most of pybind11 anew, so there are only two. One would do, but for the names
# that mean different things in the two groups.
set_target_properties(_core PROPERTIES UNITY_BUILD ${SBMKIT_UNITY} UNITY_BUILD_MODE GROUP)
set_source_files_properties(${binding_sources} PROPERTIES UNITY_GROUP general)
set_source_files_properties(attributes.cpp fit.cpp graphs.cpp network.cpp strengths.cpp
                            PROPERTIES UNITY_GROUP blockmodel)
target_compile_definitions(_core PRIVATE SBMKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE sbmkit)
install(TARGETS _core DESTINATION sbmkit)
