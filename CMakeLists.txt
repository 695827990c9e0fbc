cmake_minimum_required(VERSION 3.20)

file(STRINGS pyproject.toml version_line REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(sbmkit VERSION ${version} LANGUAGES CXX)

# The vector code is written in GCC's vector types, and the random numbers use its 128-bit integers.
if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM" OR (WIN32 AND NOT MINGW))
  message(FATAL_ERROR
          "sbmkit needs GCC or Clang, and cannot be built with ${CMAKE_CXX_COMPILER}. On Windows, "
          "install MinGW-w64 for UCRT, put its bin folder on PATH and set CXX=g++. See docs/cpp.md.")
endif()

option(SBMKIT_CLI "Build the sbm-mcmc program" ON)
option(SBMKIT_PYTHON "Build the Python extension (needs pybind11)" OFF)
option(SBMKIT_TESTS "Build the C++ tests (needs doctest)" OFF)
option(SBMKIT_BENCH "Build the timer of the benchmarks" OFF)
option(SBMKIT_UNITY "Compile the files of the Python extension together" ON)
option(SBMKIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

# Fused multiply-adds round differently, and one seed must give one result on every processor.
add_compile_options(-Wall -Wextra -Wno-psabi -ffp-contract=off -fno-math-errno -fno-trapping-math)
if(MINGW)
  # The extension and the programs then need no DLL of the compiler's.
  add_link_options(-static)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC moves AVX registers as if the stack were aligned to 32 bytes, but Windows aligns it to 16
    # (GCC bug 54412).
    add_compile_options(-Wa,-muse-unaligned-vector-move)
  endif()
endif()
if(SBMKIT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS cpp/src/*.cpp)
add_library(sbmkit STATIC ${library_sources})
add_library(sbmkit::sbmkit ALIAS sbmkit)
target_compile_features(sbmkit PUBLIC cxx_std_17)
# The headers in cpp/src are private: the bindings, sbm-mcmc and the tests see them, users do not.
target_include_directories(sbmkit PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
                                         $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/src>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(sbmkit PUBLIC Threads::Threads)
# Most files take longer to read these than to compile their own code.
target_precompile_headers(sbmkit PRIVATE <algorithm> <any> <cmath> <functional> <map> <memory>
                                         <numeric> <stdexcept> <string> <vector>)

if(SBMKIT_CLI)
  add_subdirectory(cpp/cli)
endif()

if(SBMKIT_PYTHON)
  add_subdirectory(cpp/bindings)
else()
  include(CMakePackageConfigHelpers)
  set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/sbmkit)
  write_basic_package_version_file(sbmkitConfigVersion.cmake COMPATIBILITY SameMinorVersion)
  install(TARGETS sbmkit EXPORT sbmkitTargets)
  install(DIRECTORY cpp/include/sbmkit TYPE INCLUDE)
  install(EXPORT sbmkitTargets NAMESPACE sbmkit:: DESTINATION ${package_directory})
  install(FILES cpp/cmake/sbmkitConfig.cmake ${PROJECT_BINARY_DIR}/sbmkitConfigVersion.cmake
          DESTINATION ${package_directory})
endif()

if(SBMKIT_BENCH)
  add_executable(library-timer bench/library_timer.cpp)
  target_link_libraries(library-timer PRIVATE sbmkit)
endif()

if(SBMKIT_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
