cmake_minimum_required(VERSION 3.24)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9]+(\\.[0-9]+)+" version "${version}")
project(needsim VERSION ${version} LANGUAGES CXX)

option(NEEDSIM_PYTHON "Build the Python extension" OFF)
option(NEEDSIM_TESTS "Build the C++ tests, which need GoogleTest" OFF)
option(NEEDSIM_STRICT "Turn on compiler warnings, as errors" OFF)
set(NEEDSIM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

# Visual C++ lacks the kernel's vector types, and MinGW's GCC spills AVX registers to a stack that
# is not aligned for them (its bug 54412).
if(MSVC OR (WIN32 AND NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang"))
  message(FATAL_ERROR "On Windows needsim needs clang++, not Visual C++, clang-cl or GCC. Run "
                      "`python cmake/cross.py windows needsim_c`, which installs it, or see "
                      "docs/reference/platforms.md.")
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Clang ${CMAKE_CXX_COMPILER_VERSION} lacks parts of C++20 that needsim uses. "
                      "Set CXX to a later one, such as clang++-19, or to g++.")
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# Results must not depend on which products the compiler happens to fuse with a sum.
add_compile_options(-ffp-contract=off)
if(NEEDSIM_STRICT)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers -Werror)
  # GCC 12 sees an overlap in `"text" + std::string` that is not there.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  # Clang 19 finds a deprecated call inside libstdc++ 12's stable_sort.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
endif()
if(NEEDSIM_SANITIZE)
  add_compile_options(-fsanitize=${NEEDSIM_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${NEEDSIM_SANITIZE})
endif()

if(NEEDSIM_PYTHON AND CMAKE_CROSSCOMPILING)
  find_package(Python 3.11 REQUIRED COMPONENTS Development.Module)
elseif(NEEDSIM_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
endif()

# A library is the system's, or else its wheel's. Those have no CMake entry points, so their folders
# are looked for on Python's path.
function(needsim_wheel_folders folder result)
  find_package(Python QUIET COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import sys; print(';'.join(path + '/${folder}' for path in sys.path), end='')"
    OUTPUT_VARIABLE folders)
  set(${result} "${folders}" PARENT_SCOPE)
endfunction()

# No version is asked for: 3.4 and 5 both work, and each rejects a request for the other.
find_package(Eigen3 QUIET NO_MODULE)
if(NOT Eigen3_FOUND)
  needsim_wheel_folders(cmeel.prefix folders)
  find_package(Eigen3 QUIET NO_MODULE HINTS ${folders})
endif()
if(NOT Eigen3_FOUND)
  message(FATAL_ERROR "needsim needs Eigen 3.4 or later: install libeigen3-dev, "
                      "or run `pip install cmeel-eigen`")
endif()

find_package(nlohmann_json 3.11 QUIET NO_MODULE)
if(NOT nlohmann_json_FOUND)
  needsim_wheel_folders(nlohmann_json/include folders)
  find_path(NEEDSIM_JSON_HEADERS nlohmann/json.hpp HINTS ${folders} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  if(NOT NEEDSIM_JSON_HEADERS)
    message(FATAL_ERROR "needsim needs nlohmann's JSON library, 3.11 or later: install "
                        "nlohmann-json3-dev, or run `pip install nlohmann-json`")
  endif()
  add_library(nlohmann_json::nlohmann_json INTERFACE IMPORTED)
  target_include_directories(nlohmann_json::nlohmann_json INTERFACE ${NEEDSIM_JSON_HEADERS})
endif()
find_package(Threads REQUIRED)

add_subdirectory(cpp)
if(NEEDSIM_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(NEEDSIM_SANITIZE MATCHES "fuzzer")
  add_subdirectory(tests/fuzz)
endif()
