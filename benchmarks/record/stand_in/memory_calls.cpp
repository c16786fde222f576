// Allocating, copying and filling.
#include "record/stand_in/vendor.hpp"

using namespace rafter::record;
using copy_kind = GPU(MemcpyKind);  // the addresses tell the direction

namespace {

status allocate(void** answer, std::size_t bytes, memory_kind kind = memory_kind::device) {
  const address base = bytes > 0 ? runtime::get()->memory.allocate(bytes, kind) : 0;
  put(answer, std::bit_cast<void*>(base));
  return reported(base == 0 && bytes > 0 ? failure::no_memory : failure::none);
}

status release(void* base) {
  return reported(base == nullptr || runtime::get()->memory.release(address_of(base)) ? failure::none
                                                                                      : failure::bad_value);
}

template <class Element>
status fill(void* to, Element value, const rows& shape, stream_handle stream = nullptr) {
  return submit(stream, [&](action& work) {
    return runtime::get()->prepare_fill(address_of(to), {reinterpret_cast<const char*>(&value), sizeof value},
                                        shape, work);
  });
}

const void* variable(const void* symbol, std::size_t offset, std::size_t bytes) {
  return std::bit_cast<const void*>(runtime::get()->variable(symbol, offset, bytes));
}

/// The handle of a texture's array is the address of its allocation.
struct array_shape {
  std::size_t element_bytes = 1;
  std::size_t pitch = 0;
  std::size_t height = 1;
};

array_shape& shape_of_array(const void* array) {
  static auto* const all = new std::map<const void*, array_shape>;
  const auto held = runtime::get();
  return (*all)[array];
}

const void* in_array(const void* array, std::size_t x, std::size_t y) {
  return static_cast<const char*>(array) + x + y * shape_of_array(array).pitch;
}

status copy_box(const GPU(Memcpy3DParms) & p, stream_handle stream) {
  return submit(stream, [&p](action& work) { return prepare_copy(p, work); });
}

}  // namespace

status rafter::record::copy(const void* to, const void* from, const rows& shape, stream_handle stream,
                            copying how) {
  const auto r = runtime::get();
  const address target = address_of(to);
  const address source = address_of(from);
  const status done =
      submit(stream, [&](action& work) { return r->prepare_copy(target, source, shape, work); });
  const bool crosses = r->is_on_device(target) != r->is_on_device(source);
  if (done == success && crosses && queue_of(stream).capture == nullptr &&
      (how == copying::waits || r->holds_up_host(target, source, shape.total())))
    r->wait_for(&queue_of(stream));
  return done;
}

failure rafter::record::prepare_copy(const GPU(Memcpy3DParms) & p, action& work) {
  struct side {
    address first;
    std::size_t pitch;
    std::size_t plane;
  };
  const auto side_of = [](const void* array, const GPU(PitchedPtr) & linear, const GPU(Pos) & at) {
    const array_shape s =
        array != nullptr ? shape_of_array(array) : array_shape{1, linear.pitch, linear.ysize};
    return side{address_of(array != nullptr ? array : linear.ptr) + at.x * s.element_bytes +
                    (at.y + at.z * s.height) * s.pitch,
                s.pitch, s.pitch * s.height};
  };
  const side to = side_of(p.dstArray, p.dstPtr, p.dstPos);
  const side from = side_of(p.srcArray, p.srcPtr, p.srcPos);
  const void* const array = p.dstArray != nullptr ? p.dstArray : p.srcArray;
  const rows shape{p.extent.width * (array != nullptr ? shape_of_array(array).element_bytes : 1),
                   p.extent.height,
                   to.pitch,
                   from.pitch,
                   p.extent.depth,
                   to.plane,
                   from.plane};
  return runtime::get()->prepare_copy(to.first, from.first, shape, work);
}

// The names are the vendors'.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

status GPU(Malloc)(void** p, std::size_t bytes) { return allocate(p, bytes); }
status GPU(MallocAsync)(void** p, std::size_t bytes, stream_handle /*stream*/) { return allocate(p, bytes); }
status GPU(MallocFromPoolAsync)(void** p, std::size_t bytes, GPU(MemPool_t) /*pool*/,
                                stream_handle /*stream*/) {
  return allocate(p, bytes);
}
status GPU(MallocManaged)(void** p, std::size_t bytes, unsigned /*flags*/) {
  return allocate(p, bytes, memory_kind::managed);
}
status GPU(MallocHost)(void** p, std::size_t bytes) { return allocate(p, bytes, memory_kind::pinned); }
status GPU(HostAlloc)(void** p, std::size_t bytes, unsigned /*flags*/) {
  return allocate(p, bytes, memory_kind::pinned);
}

status GPU(MallocPitch)(void** p, std::size_t* pitch, std::size_t width, std::size_t height) {
  *pitch = pitch_for(width);
  return allocate(p, *pitch * height);
}

status GPU(Malloc3D)(GPU(PitchedPtr) * p, GPU(Extent) size) {
  *p = {nullptr, 0, size.width, size.height};
  return GPU(MallocPitch)(&p->ptr, &p->pitch, size.width, size.height * size.depth);
}

status GPU(Malloc3DArray)(GPU(Array_t) * array, const GPU(ChannelFormatDesc) * format, GPU(Extent) size,
                          unsigned /*flags*/) {
  const auto element = static_cast<std::size_t>(format->x + format->y + format->z + format->w) / 8;
  const array_shape s{element, element * size.width, std::max<std::size_t>(size.height, 1)};
  const status done =
      allocate(reinterpret_cast<void**>(array), s.pitch * s.height * std::max<std::size_t>(size.depth, 1));
  shape_of_array(*array) = s;
  return done;
}

status GPU(MallocArray)(GPU(Array_t) * array, const GPU(ChannelFormatDesc) * format, std::size_t width,
                        std::size_t height, unsigned flags) {
  return GPU(Malloc3DArray)(array, format, {width, height, 0}, flags);
}

status GPU(Free)(void* p) {
  if (p != nullptr) runtime::get()->wait_for(nullptr);
  return release(p);
}
status GPU(FreeAsync)(void* p, stream_handle stream) {
  return queue_of(stream).capture != nullptr ? success : release(p);
}
status GPU(FreeHost)(void* p) { return release(p); }
status GPU(FreeArray)(GPU(Array_t) array) { return release(array); }

status GPU(HostRegister)(void* p, std::size_t bytes, unsigned /*flags*/) {
  runtime::get()->memory.add(address_of(p), static_cast<std::int64_t>(bytes), memory_kind::registered);
  return success;
}
status GPU(HostUnregister)(void* p) { return release(p); }
status GPU(HostGetDevicePointer)(void** on_device, void* on_host, unsigned /*flags*/) {
  return give(on_device, on_host);
}

status GPU(MemGetInfo)(std::size_t* free, std::size_t* total) {
  const auto r = runtime::get();
  put(free, std::max<std::int64_t>(0, r->out.device().memory - r->memory.in_use()));
  return give(total, r->out.device().memory);
}

status GPU(Memcpy)(void* to, const void* from, std::size_t bytes, copy_kind /*kind*/) {
  return copy(to, from, {bytes});
}
status GPU(MemcpyAsync)(void* to, const void* from, std::size_t bytes, copy_kind /*kind*/,
                        stream_handle stream) {
  return copy(to, from, {bytes}, stream, copying::in_background);
}
status GPU(Memcpy2D)(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                     std::size_t width, std::size_t height, copy_kind /*kind*/) {
  return copy(to, from, {width, height, to_pitch, from_pitch});
}
status GPU(Memcpy2DAsync)(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
                          std::size_t width, std::size_t height, copy_kind /*kind*/, stream_handle stream) {
  return copy(to, from, {width, height, to_pitch, from_pitch}, stream, copying::in_background);
}
status GPU(Memcpy3D)(const GPU(Memcpy3DParms) * p) {
  const status done = copy_box(*p, nullptr);
  runtime::get()->wait_for(&queue_of(nullptr));
  return done;
}
status GPU(Memcpy3DAsync)(const GPU(Memcpy3DParms) * p, stream_handle stream) { return copy_box(*p, stream); }

status GPU(MemcpyToArray)(GPU(Array_t) to, std::size_t x, std::size_t y, const void* from, std::size_t bytes,
                          copy_kind /*kind*/) {
  return copy(in_array(to, x, y), from, {bytes});
}
status GPU(Memcpy2DToArray)(GPU(Array_t) to, std::size_t x, std::size_t y, const void* from,
                            std::size_t pitch, std::size_t width, std::size_t height, copy_kind /*kind*/) {
  return copy(in_array(to, x, y), from, {width, height, shape_of_array(to).pitch, pitch});
}
status GPU(Memcpy2DFromArray)(void* to, std::size_t pitch, GPU(Array_const_t) from, std::size_t x,
                              std::size_t y, std::size_t width, std::size_t height, copy_kind /*kind*/) {
  return copy(to, in_array(from, x, y), {width, height, pitch, shape_of_array(from).pitch});
}

status GPU(MemcpyToSymbol)(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                           copy_kind /*kind*/) {
  return copy(variable(symbol, offset, bytes), from, {bytes});
}
status GPU(MemcpyToSymbolAsync)(const void* symbol, const void* from, std::size_t bytes, std::size_t offset,
                                copy_kind /*kind*/, stream_handle stream) {
  return copy(variable(symbol, offset, bytes), from, {bytes}, stream, copying::in_background);
}
status GPU(MemcpyFromSymbol)(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                             copy_kind /*kind*/) {
  return copy(to, variable(symbol, offset, bytes), {bytes});
}
status GPU(MemcpyFromSymbolAsync)(void* to, const void* symbol, std::size_t bytes, std::size_t offset,
                                  copy_kind /*kind*/, stream_handle stream) {
  return copy(to, variable(symbol, offset, bytes), {bytes}, stream, copying::in_background);
}
status GPU(GetSymbolAddress)(void** p, const void* symbol) {
  *p = const_cast<void*>(variable(symbol, 0, 0));
  return reported(*p != nullptr ? failure::none : failure::unknown_symbol);
}
status GPU(GetSymbolSize)(std::size_t* bytes, const void* symbol) {
  const allocation* const a = runtime::get()->memory.holding(address_of(variable(symbol, 0, 0)));
  return a != nullptr ? give(bytes, a->bytes) : reported(failure::unknown_symbol);
}

status GPU(Memset)(void* to, int value, std::size_t bytes) {
  return fill(to, static_cast<char>(value), {bytes});
}
status GPU(MemsetAsync)(void* to, int value, std::size_t bytes, stream_handle stream) {
  return fill(to, static_cast<char>(value), {bytes}, stream);
}
status GPU(Memset2DAsync)(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height,
                          stream_handle stream) {
  return fill(to, static_cast<char>(value), {width, height, pitch}, stream);
}
status GPU(Memset2D)(void* to, std::size_t pitch, int value, std::size_t width, std::size_t height) {
  return GPU(Memset2DAsync)(to, pitch, value, width, height, nullptr);
}
status GPU(Memset3D)(GPU(PitchedPtr) to, int value, GPU(Extent) size) {
  return fill(to.ptr, static_cast<char>(value),
              {size.width, size.height, to.pitch, 0, size.depth, to.pitch * to.ysize});
}

GPU(ChannelFormatDesc) GPU(CreateChannelDesc)(int x, int y, int z, int w, GPU(ChannelFormatKind) kind) {
  return {x, y, z, w, kind};
}

// What a texture or a surface holds is not followed, so one handle serves for all.
status GPU(CreateTextureObject)(GPU(TextureObject_t) * texture, const GPU(ResourceDesc) * /*resource*/,
                                const GPU(TextureDesc) * /*sampling*/, const GPU(ResourceViewDesc) *
                                /*view*/) {
  return give(texture, std::bit_cast<GPU(TextureObject_t)>(address{1}));
}

#ifdef __HIP_PLATFORM_AMD__

status hipHostMalloc(void** p, std::size_t bytes, unsigned /*flags*/) {
  return allocate(p, bytes, memory_kind::pinned);
}
status hipExtMallocWithFlags(void** p, std::size_t bytes, unsigned /*flags*/) { return allocate(p, bytes); }
status hipHostFree(void* p) { return release(p); }
status hipMemcpyWithStream(void* to, const void* from, std::size_t bytes, copy_kind /*kind*/,
                           stream_handle stream) {
  return copy(to, from, {bytes}, stream);
}
status hipMemcpyHtoD(void* to, std::conditional_t<HIP_VERSION_MAJOR >= 7, const void*, void*> from,
                     std::size_t bytes) {
  return copy(to, from, {bytes});
}
status hipMemcpyDtoH(void* to, void* from, std::size_t bytes) { return copy(to, from, {bytes}); }
status hipMemcpyDtoD(void* to, void* from, std::size_t bytes) { return copy(to, from, {bytes}); }
status hipMemsetD32(void* to, int value, std::size_t count) {
  return fill(to, value, {sizeof value * count});
}
status hipMemsetD32Async(void* to, int value, std::size_t count, stream_handle stream) {
  return fill(to, value, {sizeof value * count}, stream);
}

status hipPointerGetAttributes(hipPointerAttribute_t* a, const void* p) {
  const allocation* const held = runtime::get()->memory.holding(address_of(p));
  *a = {held != nullptr && !held->is_on_host() ? hipMemoryTypeDevice : hipMemoryTypeHost,
        0,
        const_cast<void*>(p),
        nullptr,
        0,
        0};
  if (held == nullptr) return reported(failure::bad_value);
  a->isManaged = held->kind == memory_kind::managed ? 1 : 0;
  return give(&a->hostPointer, held->is_mapped() ? a->devicePointer : nullptr);
}

#else

status cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* /*resource*/) {
  return give(surface, std::bit_cast<cudaSurfaceObject_t>(address{1}));
}

status cudaPointerGetAttributes(cudaPointerAttributes* a, const void* p) {
  const allocation* const held = runtime::get()->memory.holding(address_of(p));
  *a = {};
  if (held == nullptr) return give(&a->hostPointer, const_cast<void*>(p));
  a->type = held->is_on_host() ? cudaMemoryTypeHost
                               : (held->is_mapped() ? cudaMemoryTypeManaged : cudaMemoryTypeDevice);
  a->devicePointer = const_cast<void*>(p);
  return give(&a->hostPointer, held->is_mapped() ? a->devicePointer : nullptr);
}

#endif
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
