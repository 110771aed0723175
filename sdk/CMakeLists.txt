# Links TARGET with a package's library under the name that it has at run time, so that whoever
# links TARGET needs neither pkg-config nor the development package. Leaves that in PACKAGE_LINK.
function(link_runtime target package)
  list(GET ${package}_LINK_LIBRARIES 0 library)
  cmake_path(GET library PARENT_PATH folder)
  file(REAL_PATH "${library}" real)
  if(real MATCHES "[^/]+\\.so\\.[0-9]+")
    set(library "${folder}/${CMAKE_MATCH_0}")
    if(folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      set(library -l:${CMAKE_MATCH_0})
    endif()
  endif()
  target_include_directories(${target} SYSTEM PRIVATE ${${package}_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE ${${package}_CFLAGS_OTHER})
  target_link_libraries(${target} PRIVATE "${library}")
  set(${package}_LINK "${library}" PARENT_SCOPE)
endfunction()

# The part that needs only the C library. The host uses it too.
add_library(throng-base STATIC
  src/arena.c src/bulk.c src/clock.c src/copies.c src/error.c src/executor.c src/index.c src/items.c
  src/list.c src/marks.c src/names.c src/node.c src/options.c src/output.c src/pack.c
  src/parameter.c src/path.c src/progress.c src/reader.c src/roster.c src/scratch.c src/sort.c
  src/sum.c src/text.c src/unpack.c src/value.c src/wide.c src/wire.c)
target_include_directories(throng-base PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(throng-base PUBLIC _GNU_SOURCE)
target_link_libraries(throng-base PUBLIC m pthread)
add_library(Throng::base ALIAS throng-base)

# These follow a user's own flags, and so win. A fused multiply and add rounds once where two
# operations round twice. What -B is for, cmake/crtfastmath.ld tells.
target_compile_options(throng-base PUBLIC -fno-fast-math -ffp-contract=off -fno-math-errno)
target_link_options(throng-base INTERFACE
  $<BUILD_INTERFACE:-B${PROJECT_BINARY_DIR}/lib/cmake/Throng>
  $<INSTALL_INTERFACE:-B$<INSTALL_PREFIX>/lib/cmake/Throng>)

add_library(throng-sdk STATIC
  src/base64.c src/checksum.c src/edges.c src/html.c src/launching.c src/maths.c src/number.cpp
  src/planning.c src/plot.c src/resolve.c
  src/board/board.c src/board/search.c src/board/vacancies.c
  src/cells/candidates.c src/cells/declare.c src/cells/halo.c src/cells/view.c
  src/csv/header.c src/csv/list.c src/csv/read.c src/csv/split.c src/csv/value.c src/csv/write.c
  src/storage/keymap.c src/storage/pool.c src/storage/selection.c src/storage/shapes.c
  src/storage/stage.c)
target_include_directories(throng-sdk SYSTEM PRIVATE ${XXHASH_INCLUDE_DIRS})
# A project in C alone would not link the C++ library by itself.
target_link_libraries(throng-sdk PUBLIC throng-base PRIVATE -l:libstdc++.so.6)
pkg_check_modules(SLEEF REQUIRED sleef)
link_runtime(throng-sdk SLEEF)
add_library(Throng::sdk ALIAS throng-sdk)
# Otherwise a loop that clamps is not vectorised.
set_source_files_properties(src/cells/halo.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

pkg_check_modules(TOML REQUIRED tomlplusplus)
add_library(throng-toml STATIC src/toml.cpp)
target_link_libraries(throng-toml PUBLIC throng-sdk)
link_runtime(throng-toml TOML)
add_library(Throng::toml ALIAS throng-toml)

# These are not installed, so they are built only for the plugins that link them.
add_subdirectory(client EXCLUDE_FROM_ALL)
add_subdirectory(conformance EXCLUDE_FROM_ALL)
add_subdirectory(language EXCLUDE_FROM_ALL)
if(THRONG_TESTS AND NOT THRONG_SANITIZE)
  add_subdirectory(templates)
endif()

foreach(name base sdk toml)
  set_target_properties(throng-${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS throng-${name} EXPORT Throng DESTINATION lib INCLUDES DESTINATION include)
endforeach()
install(DIRECTORY ../include/ include/ DESTINATION include)
add_subdirectory(cmake)

# The tests build the examples against an installation. This tells editors and clang-tidy how.
add_library(throng-examples OBJECT EXCLUDE_FROM_ALL examples/cxx/cooling.cpp examples/embed/tanks.c)
target_link_libraries(throng-examples PRIVATE Throng::libthrong Throng::sdk)
