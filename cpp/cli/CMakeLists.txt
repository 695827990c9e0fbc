find_package(CLI11 REQUIRED)

add_executable(sbm-mcmc main.cpp options.cpp)
# Parsing flags takes no time, but optimising the parser does.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O1)
target_compile_definitions(sbm-mcmc PRIVATE SBMKIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(sbm-mcmc PRIVATE sbmkit CLI11::CLI11)

if(SKBUILD)
  install(TARGETS sbm-mcmc DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  install(TARGETS sbm-mcmc)
endif()
