# Each FOLDER/NAME_test.c is one cmocka program, known to CTest as FOLDER_NAME.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PUBLIC TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC core test_dependencies)

file(GLOB unit_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*_test.c)
foreach(source ${unit_tests})
  string(REGEX REPLACE "(.*)/(.*)_test\\.c" "\\1_\\2" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} test_support)
  if(source MATCHES "^cli/")
    target_link_libraries(${name} cli)
  endif()
  add_test(NAME ${name} COMMAND ${name})
endforeach()
