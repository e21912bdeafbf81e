# The folders of src, each of which may include only those before it. A test holds them to that.
set(NEEDSIM_LAYERS base kernel graph model format vm lower check state work measure step run inspect api CACHE INTERNAL "")

add_library(needsim_core STATIC)
add_library(needsim::core ALIAS needsim_core)
target_compile_features(needsim_core PUBLIC cxx_std_20)
target_include_directories(needsim_core PUBLIC include)
target_link_libraries(needsim_core PUBLIC Eigen3::Eigen Threads::Threads)

# Parsing Eigen and pybind11 takes longer than compiling most files, so each part of the build is
# one translation unit. A name in an anonymous namespace must therefore be unique in its part.
function(needsim_compile_as_one target optimisation)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release,RelWithDebInfo>:${optimisation}>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
endfunction()

function(needsim_add_part part)
  add_library(needsim_${part} OBJECT ${ARGN})
  target_compile_features(needsim_${part} PRIVATE cxx_std_20)
  target_include_directories(needsim_${part} PRIVATE include)
  target_link_libraries(needsim_${part} PRIVATE Eigen3::Eigen)
  target_sources(needsim_core PRIVATE $<TARGET_OBJECTS:needsim_${part}>)
endfunction()

foreach(layer IN LISTS NEEDSIM_LAYERS)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" src/${layer}/*.cpp)
  list(APPEND sources ${files})
endforeach()
list(REMOVE_ITEM sources src/kernel/kernel.cpp src/kernel/bulk.cpp)

# What runs once for a model is optimised lightly, and what runs for every step or agent fully. The
# hot part comes first, since the linker keeps the first copy of an inline function.
set(cold ${sources})
set(cold_layers "kernel|graph|model|format|vm|lower|check|inspect")
set(cold_files "text|json|cgroup|machine|stack|scenario|turnover|bins|meter|metrics")
set(cold_calls "model|files|questions|curve_sampler|copies|traits|growth|moves|reload|reload_town")
list(FILTER cold INCLUDE REGEX "^src/(${cold_layers})/|/(${cold_files}|${cold_calls})\\.cpp$")
list(FILTER cold EXCLUDE REGEX "/(functions|draws|curves|keyframes|equation|town_functions)\\.cpp$")
list(REMOVE_ITEM sources ${cold})
needsim_add_part(hot ${sources})
needsim_compile_as_one(needsim_hot -O3)
needsim_add_part(cold ${cold})
needsim_compile_as_one(needsim_cold -O1)
target_compile_definitions(needsim_cold PRIVATE
  NEEDSIM_VERSION="${PROJECT_VERSION}"
  NEEDSIM_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
target_link_libraries(needsim_cold PRIVATE nlohmann_json::nlohmann_json)
if(WIN32)
  # These include windows.h, whose macros must not reach the other files.
  set_source_files_properties(src/base/machine.cpp src/base/stack.cpp PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS "NOMINMAX;WIN32_LEAN_AND_MEAN")
endif()

# The kernel is built once for each instruction set, each time with Eigen in a namespace of its own.
function(needsim_add_kernel isa)
  needsim_add_part(kernel_${isa} src/kernel/kernel.cpp src/kernel/bulk.cpp)
  target_include_directories(needsim_kernel_${isa} PRIVATE src)
  target_compile_definitions(needsim_kernel_${isa} PRIVATE
    NEEDSIM_ISA=${isa} NEEDSIM_ISA_NAME="${isa}" Eigen=needsim_eigen_${isa} EIGEN_NO_IO)
  target_compile_options(needsim_kernel_${isa} PRIVATE -Wno-ignored-attributes ${ARGN})
  # Its many small handlers gain nothing from -O3, and take minutes to optimise once instrumented.
  if(NOT NEEDSIM_SANITIZE)
    target_compile_options(needsim_kernel_${isa} PRIVATE -O2)
  endif()
endfunction()

# The handlers are straight lines of intrinsics, which GCC's further passes only take longer over.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND NOT NEEDSIM_SANITIZE)
  set_source_files_properties(src/kernel/kernel.cpp PROPERTIES COMPILE_OPTIONS
    "-O1;-foptimize-sibling-calls;-fexpensive-optimizations;-fstrict-aliasing;-fpeephole2;-falign-functions=16;-fno-tree-pta")
endif()

needsim_add_kernel(baseline)
if(NEEDSIM_SANITIZE MATCHES "fuzzer")
  # The fuzzers are for the readers, and an instrumented kernel takes minutes to build.
  target_compile_definitions(needsim_kernel_baseline PRIVATE NEEDSIM_FALLBACK)
  target_compile_options(needsim_kernel_baseline PRIVATE -fno-sanitize=all)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$"
   AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm64")
  needsim_add_kernel(avx2 -mavx2 -mfma -mbmi -mbmi2)
  target_compile_definitions(needsim_cold PRIVATE NEEDSIM_HAS_AVX2)
  target_compile_definitions(needsim_kernel_baseline PRIVATE NEEDSIM_FALLBACK)
  if(NEEDSIM_SANITIZE)
    # Instrumenting a kernel takes minutes, and the one for AVX2 has all the handlers of the others.
    target_compile_options(needsim_kernel_baseline PRIVATE -fno-sanitize=all)
  else()
    target_compile_options(needsim_kernel_baseline PRIVATE -O1 -foptimize-sibling-calls)
    # GCC 12 takes the undefined lanes of its own AVX-512 intrinsics for a mistake.
    needsim_add_kernel(avx512 -mavx2 -mfma -mbmi -mbmi2
                       -mavx512f -mavx512dq -mavx512bw -mavx512vl
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-uninitialized>)
    target_compile_definitions(needsim_cold PRIVATE NEEDSIM_HAS_AVX512)
  endif()
endif()

add_subdirectory(bindings/c)

if(NEEDSIM_PYTHON)
  find_package(pybind11 3 CONFIG REQUIRED)
  file(GLOB bindings CONFIGURE_DEPENDS bindings/python/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  needsim_compile_as_one(_core -O1)
  target_compile_options(_core PRIVATE -ftree-vectorize)
  target_link_libraries(_core PRIVATE needsim::core)
  install(TARGETS _core DESTINATION needsim)
endif()
