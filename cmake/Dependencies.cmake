# Finds everything that the build needs as the target `dependencies`, and names all that is missing
# in one message.

add_library(dependencies INTERFACE)
set(missing "")

# need_library(<library> <header> <Debian package> [<target>])
function(need_library library header package)
  set(target dependencies ${ARGN})
  list(GET target -1 target)
  find_library(${library}_LIBRARY ${library})
  find_path(${library}_INCLUDE ${header})
  if(${library}_LIBRARY AND ${library}_INCLUDE)
    target_link_libraries(${target} INTERFACE ${${library}_LIBRARY})
    target_include_directories(${target} SYSTEM INTERFACE ${${library}_INCLUDE})
  else()
    set(missing ${missing} ${package} PARENT_SCOPE)
  endif()
endfunction()

need_library(dw elfutils/libdw.h libdw-dev)
need_library(elf gelf.h libelf-dev)
need_library(Zydis Zydis/Zydis.h libzydis-dev)
need_library(iberty libiberty/demangle.h libiberty-dev)
need_library(protobuf-c protobuf-c/protobuf-c.h libprotobuf-c-dev)
need_library(zstd zstd.h libzstd-dev)
need_library(z zlib.h zlib1g-dev)
need_library(jansson jansson.h libjansson-dev)
if(ASMSCOPE_TESTS)
  add_library(test_dependencies INTERFACE)
  need_library(cmocka cmocka.h libcmocka-dev test_dependencies)
endif()

find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
  list(APPEND missing protobuf-c-compiler)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Missing libraries, by their Debian names: ${missing}\n"
                      "Install them, or run `make demo`, which does.")
endif()

find_package(Threads REQUIRED)
target_link_libraries(dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
