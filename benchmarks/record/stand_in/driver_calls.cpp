// The one part of CUDA's driver API that is covered: encoding tensor maps.
#include <cuda.h>
#include <dlfcn.h>

#include "record/stand_in/vendor.hpp"

using namespace rafter::record;

namespace {

int bytes_of(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_UINT16:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT16:
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16: return 2;
    case CU_TENSOR_MAP_DATA_TYPE_UINT32:
    case CU_TENSOR_MAP_DATA_TYPE_INT32:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ:
    case CU_TENSOR_MAP_DATA_TYPE_TFLOAT32:
    case CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ: return 4;
    case CU_TENSOR_MAP_DATA_TYPE_UINT64:
    case CU_TENSOR_MAP_DATA_TYPE_INT64:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64: return 8;
    default: return 1;
  }
}

/// Libraries ask for functions that they may never call, so only calling one fails.
void* entry_point(std::string_view name) {
  if (name == "cuTensorMapEncodeTiled") return reinterpret_cast<void*>(&cuTensorMapEncodeTiled);
  if (name == "cuTensorMapReplaceAddress") return reinterpret_cast<void*>(&cuTensorMapReplaceAddress);
  const auto held = runtime::registered();
  return noting(name);
}

}  // namespace

// The names are the vendors'.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuTensorMapEncodeTiled(CUtensorMap* encoded, CUtensorMapDataType type, cuuint32_t rank, void* base,
                                const cuuint64_t* dims, const cuuint64_t* strides, const cuuint32_t* box,
                                const cuuint32_t* /*steps*/, CUtensorMapInterleave /*interleave*/,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion /*promotion*/,
                                CUtensorMapFloatOOBfill /*outside*/) {
  if (rank < 1 || rank > 5) return CUDA_ERROR_INVALID_VALUE;
  const tensor_map map{bytes_of(type),
                       swizzle == CU_TENSOR_MAP_SWIZZLE_NONE ? 0 : 16 << std::min<int>(swizzle, 3),
                       {dims, dims + rank},
                       {box, box + rank},
                       {strides, strides + rank - 1}};
  const encoded_map own{.base = address_of(base),
                        .number = runtime::get()->out.enter(entry_kind::tensor_map, packed(map))};
  std::memset(static_cast<void*>(encoded), 0, sizeof *encoded);
  std::memcpy(static_cast<void*>(encoded), &own, sizeof own);
  return CUDA_SUCCESS;
}

CUresult cuTensorMapReplaceAddress(CUtensorMap* encoded, void* base) {
  std::memcpy(reinterpret_cast<char*>(encoded) + offsetof(encoded_map, base), &base, sizeof base);
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }

CUresult cuGetErrorString(CUresult /*code*/, const char** text) {
  *text = "rafter record does not cover the driver API";
  return CUDA_SUCCESS;
}
CUresult cuGetErrorName(CUresult code, const char** text) { return cuGetErrorString(code, text); }

/// A runtime that is linked statically starts by asking for this.
CUresult cuDriverGetVersion(int* version) {
  *version = 0;
  Dl_info caller{};
  const std::string file =
      dladdr(__builtin_return_address(0), &caller) != 0 ? caller.dli_fname : "the program";
  runtime::get()->out.note(step_kind::failure, file + static_runtime_symptom);
  return CUDA_ERROR_NOT_SUPPORTED;
}

status cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                        unsigned long long /*flags*/,
                                        cudaDriverEntryPointQueryResult* found) {
  put(found, cudaDriverEntryPointSuccess);
  return give(function, entry_point(name));
}

status cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                               cudaDriverEntryPointQueryResult* found) {
  return cudaGetDriverEntryPointByVersion(name, function, 0, flags, found);
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
