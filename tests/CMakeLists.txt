add_library(test-process STATIC support/placement.c support/process.c support/served.c)
target_include_directories(test-process PUBLIC .)
target_link_libraries(test-process PUBLIC PkgConfig::JANSSON)
target_compile_definitions(test-process PUBLIC
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}")

# Starts as many ranks as follow it, on this machine alone. Open MPI leaks, and has its own races.
find_program(MPIRUN NAMES mpirun.openmpi mpirun)
if(TARGET mpi AND MPIRUN AND NOT THRONG_SANITIZE)
  execute_process(COMMAND id -u OUTPUT_VARIABLE user)
  if(user EQUAL 0)
    set(as_root --allow-run-as-root)
  endif()
  string(JOIN " " MPI_LAUNCHER ${MPIRUN} ${as_root} --oversubscribe --bind-to none --mca pml ob1
    --mca btl self,vader --mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 0 -n)
  target_compile_definitions(test-process PUBLIC MPI_LAUNCHER="${MPI_LAUNCHER}")
endif()

if(THRONG_BENCH)
  add_subdirectory(bench)
endif()
if(NOT THRONG_TESTS)
  return()
endif()

# Leaks and undefined behaviour would be printed and pass. GCC 12's leak checker crashes on what it
# guesses of a plugin's thread-local storage, so it is told not to guess.
set(SANITIZER_OPTIONS
  ASAN_OPTIONS=abort_on_error=1:intercept_tls_get_addr=0
  UBSAN_OPTIONS=halt_on_error=1:abort_on_error=1
  TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0)

add_subdirectory(abi)
if(NOT THRONG_SANITIZE STREQUAL "thread")
  add_subdirectory(fuzz)
endif()
add_subdirectory(plugins)
add_subdirectory(conformance)

pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)
add_library(test-support STATIC support/browser.c support/heap.c support/sandbox.c)
target_link_libraries(test-support PUBLIC test-process PkgConfig::CRITERION m)
if(THRONG_SANITIZE)
  target_compile_definitions(test-support PUBLIC SANITIZED)
endif()

add_library(test-scripts STATIC scripts/generate.c scripts/interpret.c)
target_include_directories(test-scripts PUBLIC ../include ../sdk/include)
target_link_libraries(test-scripts PUBLIC test-process m)

# Criterion aborts under ThreadSanitizer, so there the tests go without it and only drive the command.
if(THRONG_SANITIZE STREQUAL "thread")
  set_target_properties(test-process test-scripts test-support PROPERTIES COMPILE_OPTIONS "")
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
endif()
target_compile_options(test-scripts PRIVATE -ffp-contract=off)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
function(add_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;LIBRARIES")
  foreach(name IN LISTS arg_FILES)
    add_executable(${folder}-${name} ${PROJECT_SOURCE_DIR}/tests/${folder}/${name}.c)
    target_compile_options(${folder}-${name} PRIVATE -O0) # most only wait for the command
    target_link_libraries(${folder}-${name} PRIVATE test-support ${arg_LIBRARIES})
    # With several jobs, one test's timeout can cancel another's.
    add_test(NAME ${folder}/${name} COMMAND ${folder}-${name} -j1 --verbose=1)
    set_tests_properties(${folder}/${name} PROPERTIES
      TIMEOUT 300
      FAIL_REGULAR_EXPRESSION "Tested: 0 ;Sanitizer"
      ENVIRONMENT "${SANITIZER_OPTIONS}")
  endforeach()
endfunction()

# ThreadSanitizer skips those that embed the host, and those whose threads do only what others' do.
if(NOT THRONG_SANITIZE STREQUAL "thread")
  add_tests(unit FILES random sum text wide LIBRARIES Throng::sdk)
  add_tests(command FILES
    abi cli comparison conformance csv docs expressions launch market model openapi output python replay report
    script_models space sweep)
  add_tests(embedded
    FILES behaviours board commands drivers edits events faults grid kinds links memory packs
    schedule sequences states swap timestep undoing world
    LIBRARIES libthrong Throng::sdk PkgConfig::XXHASH)
  set_tests_properties(embedded/faults command/space PROPERTIES COST 1)
endif()
add_tests(command FILES
  api cluster_live contests ctl doors flocking live_scripts loader network same_bits schedules server shards storage
  supervisor view watch)
add_tests(command FILES checkpoint journal lists LIBRARIES PkgConfig::SQLITE)
add_tests(command FILES random_scripts script_limits scripts LIBRARIES test-scripts)
if(NOT THRONG_SANITIZE)
  add_tests(command FILES viewer)
  add_subdirectory(installed)
endif()
add_tests(command FILES cluster cluster_faults)
foreach(folder files formats limits soak whole)
  add_subdirectory(${folder})
endforeach()
# The longest start first.
set_tests_properties(command/same_bits command/checkpoint PROPERTIES COST 1)

# Those that `./dev test --quick` neither builds nor runs. Each sanitizer also leaves out some that
# give the other more to find.
set(names checkpoint cluster_faults comparison ctl docs faults market network python random_scripts
  replay report same_bits script_limits script_models space storage sweep viewer watch)
if(THRONG_SANITIZE STREQUAL "thread")
  list(APPEND names flocking journal lists loader scripts)
elseif(THRONG_SANITIZE)
  list(APPEND names cluster_live conformance schedules sequences sum supervisor)
endif()
list(JOIN names "|" names)
get_property(slow DIRECTORY PROPERTY TESTS)
list(FILTER slow INCLUDE REGEX "/(${names})$")
set_tests_properties(${slow} PROPERTIES LABELS slow)
list(TRANSFORM slow REPLACE / -)
set_target_properties(${slow} PROPERTIES EXCLUDE_FROM_ALL ${THRONG_QUICK})
