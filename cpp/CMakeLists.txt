file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/src/kernel/[^/]*$")
add_library(needsim_core STATIC ${sources})
add_library(needsim::core ALIAS needsim_core)
target_compile_features(needsim_core PUBLIC cxx_std_20)
target_include_directories(needsim_core PUBLIC include PRIVATE src)
target_link_libraries(needsim_core PUBLIC Eigen3::Eigen Threads::Threads)
target_precompile_headers(needsim_core PRIVATE
  <Eigen/Core> <algorithm> <functional> <map> <memory> <mutex> <string> <unordered_map>)
set_source_files_properties(
  src/machine.cpp PROPERTIES COMPILE_DEFINITIONS
  NEEDSIM_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")

# The kernel is built once for each instruction set, each time with Eigen in a namespace of its own.
function(needsim_add_kernel isa)
  add_library(needsim_kernel_${isa} OBJECT src/kernel/kernel.cpp)
  target_compile_features(needsim_kernel_${isa} PRIVATE cxx_std_20)
  target_include_directories(needsim_kernel_${isa} PRIVATE src)
  target_link_libraries(needsim_kernel_${isa} PRIVATE Eigen3::Eigen)
  target_compile_definitions(needsim_kernel_${isa} PRIVATE
    NEEDSIM_ISA=${isa} NEEDSIM_ISA_NAME="${isa}" Eigen=needsim_eigen_${isa} EIGEN_NO_IO)
  target_compile_options(needsim_kernel_${isa} PRIVATE -Wno-ignored-attributes ${ARGN})
  # Its many small handlers gain nothing from -O3, and take minutes to optimise once instrumented.
  if(NOT NEEDSIM_SANITIZE)
    target_compile_options(needsim_kernel_${isa} PRIVATE -O2)
  endif()
  target_sources(needsim_core PRIVATE $<TARGET_OBJECTS:needsim_kernel_${isa}>)
endfunction()

needsim_add_kernel(baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$"
   AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  needsim_add_kernel(avx2 -mavx2 -mfma)
  set_property(SOURCE src/machine.cpp APPEND PROPERTY COMPILE_DEFINITIONS NEEDSIM_HAS_AVX2)
endif()

if(NEEDSIM_PYTHON)
  find_package(pybind11 3 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  target_include_directories(_core PRIVATE src)
  target_link_libraries(_core PRIVATE needsim::core)
  target_precompile_headers(_core PRIVATE <pybind11/eigen.h> <pybind11/stl.h>)
  install(TARGETS _core DESTINATION needsim)
endif()
