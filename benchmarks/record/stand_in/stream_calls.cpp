// Streams, events and graphs.
#include "record/stand_in/vendor.hpp"

using namespace rafter::record;
using event_handle = GPU(Event_t);
using graph_handle = GPU(Graph_t);
using ready_graph = GPU(GraphExec_t);  // a copy of the graph
using node_handle = GPU(GraphNode_t);

namespace {

graph& graph_of(void* handle) { return *static_cast<graph*>(handle); }
graph::node& node_of(void* handle) { return *static_cast<graph::node*>(handle); }

status destroy(void* handle) {
  if (address_of(handle) > 2) runtime::get()->streams.destroy(queue_of(handle));
  return success;
}

status wait_for(void* handle) {
  runtime::get()->wait_for(&queue_of(handle));
  return success;
}

/// Where a new node goes.
struct node_place {
  node_handle* made;
  graph_handle home;
  const node_handle* after;
  std::size_t count;

  [[nodiscard]] status add(action work) const {
    std::set<std::size_t> earlier;
    for (std::size_t i = 0; i < count; ++i) earlier.insert(node_of(after[i]).index);
    return give(made, handle_of<node_handle>(&graph_of(home).add(std::move(work), std::move(earlier))));
  }

  template <std::invocable<action&> Prepare>
  [[nodiscard]] status add_prepared(Prepare prepare) const {
    const auto held = runtime::get();
    action work;
    const failure why = prepare(work);
    return why == failure::none ? add(std::move(work)) : reported(why);
  }
};

failure prepare_launch(const GPU(KernelNodeParams) & p, action& work) {
  return runtime::get()->prepare_launch(p.func, shape_of(p.gridDim, p.blockDim, p.sharedMemBytes),
                                        p.kernelParams, work);
}

action running(graph g) {
  return [g = std::move(g)](int stream) { runtime::get()->streams.run_graph(g, stream); };
}

status call_back(stream_handle stream, const std::function<void()>& function) {
  if (queue_of(stream).capture == nullptr) {
    function();  // without the lock, since it may wait for another thread
  } else {
    runtime::get()->streams.submit(queue_of(stream), [function](int /*stream*/) { function(); });
  }
  return success;
}

}  // namespace

// The names are the vendors'.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

status GPU(StreamCreateWithFlags)(stream_handle* stream, unsigned flags) {
  return give(stream, handle_of<stream_handle>(
                          &runtime::get()->streams.create((flags & GPU(StreamNonBlocking)) == 0)));
}
status GPU(StreamCreate)(stream_handle* stream) { return GPU(StreamCreateWithFlags)(stream, 0); }
status GPU(StreamCreateWithPriority)(stream_handle* stream, unsigned flags, int /*priority*/) {
  return GPU(StreamCreateWithFlags)(stream, flags);
}
status GPU(StreamDestroy)(stream_handle stream) { return destroy(stream); }
status GPU(StreamGetFlags)(stream_handle stream, unsigned* flags) {
  return give(flags,
              queue_of(stream).joins_default || queue_of(stream).number == 0 ? 0 : GPU(StreamNonBlocking));
}
status GPU(StreamGetPriority)(stream_handle /*stream*/, int* priority) { return give(priority, 0); }

status GPU(DeviceSynchronize)() {
  runtime::get()->wait_for(nullptr);
  return success;
}
status GPU(DeviceReset)() { return GPU(DeviceSynchronize)(); }
status GPU(StreamSynchronize)(stream_handle stream) { return wait_for(stream); }
status GPU(EventSynchronize)(event_handle event) { return wait_for(event); }
// Work is done as soon as it is asked about, which is as if the host had waited.
status GPU(StreamQuery)(stream_handle stream) { return wait_for(stream); }
status GPU(EventQuery)(event_handle event) { return wait_for(event); }

status GPU(EventCreate)(event_handle* event) {
  return give(event, handle_of<event_handle>(&runtime::get()->streams.create(false)));
}
status GPU(EventCreateWithFlags)(event_handle* event, unsigned /*flags*/) { return GPU(EventCreate)(event); }
status GPU(EventDestroy)(event_handle event) { return destroy(event); }
status GPU(EventRecord)(event_handle event, stream_handle stream) {
  if (event == nullptr) return reported(failure::bad_value);
  runtime::get()->streams.record_event(queue_of(event), queue_of(stream));
  return success;
}
status GPU(StreamWaitEvent)(stream_handle stream, event_handle event, unsigned /*flags*/) {
  runtime::get()->streams.follow(queue_of(stream), queue_of(event));
  return success;
}
/// Programs divide by it, so it is not 0.
status GPU(EventElapsedTime)(float* milliseconds, event_handle /*start*/, event_handle /*end*/) {
  return give(milliseconds, 1);
}

status GPU(LaunchHostFunc)(stream_handle stream, GPU(HostFn_t) function, void* data) {
  return call_back(stream, [=] { function(data); });
}
status GPU(StreamAddCallback)(stream_handle stream, GPU(StreamCallback_t) function, void* data,
                              unsigned /*flags*/) {
  return call_back(stream, [=] { function(stream, success, data); });
}

status GPU(StreamBeginCapture)(stream_handle stream, GPU(StreamCaptureMode) /*mode*/) {
  queue& q = queue_of(stream);
  if (q.number == 0 || q.capture != nullptr) return reported(failure::bad_value);
  q.capture = new graph;
  q.captured_last.clear();
  return success;
}
status GPU(StreamEndCapture)(stream_handle stream, graph_handle* g) {
  if (queue_of(stream).capture == nullptr) return reported(failure::bad_value);
  return give(g, handle_of<graph_handle>(runtime::get()->streams.end_capture(queue_of(stream))));
}
status GPU(StreamIsCapturing)(stream_handle stream, GPU(StreamCaptureStatus) * state) {
  return give(state, queue_of(stream).capture != nullptr ? GPU(StreamCaptureStatusActive)
                                                         : GPU(StreamCaptureStatusNone));
}

status GPU(GraphCreate)(graph_handle* g, unsigned /*flags*/) {
  return give(g, handle_of<graph_handle>(new graph));
}
status GPU(GraphClone)(graph_handle* copy, graph_handle g) {
  return give(copy, handle_of<graph_handle>(new graph(graph_of(g))));
}
status GPU(GraphDestroy)(graph_handle g) {
  delete static_cast<graph*>(static_cast<void*>(g));
  return success;
}
status GPU(GraphExecDestroy)(ready_graph ready) { return GPU(GraphDestroy)(handle_of<graph_handle>(ready)); }
status GPU(GraphInstantiateWithFlags)(ready_graph* ready, graph_handle g, unsigned long long /*flags*/) {
  return give(ready, handle_of<ready_graph>(new graph(graph_of(g))));
}
status GPU(GraphLaunch)(ready_graph ready, stream_handle stream) {
  if (ready == nullptr) return reported(failure::bad_value);
  const auto r = runtime::get();
  queue& q = queue_of(stream);
  r->streams.submit(
      q, q.capture != nullptr ? running(graph_of(ready))
                              : [&](int on) { r->streams.run_graph(graph_of(ready), on); });
  return success;
}

status GPU(GraphGetNodes)(graph_handle g, node_handle* nodes, std::size_t* count) {
  std::deque<graph::node>& all = graph_of(g).nodes;
  *count = nodes != nullptr ? std::min(*count, all.size()) : all.size();
  for (std::size_t i = 0; nodes != nullptr && i < *count; ++i) nodes[i] = handle_of<node_handle>(&all[i]);
  return success;
}

status GPU(GraphAddEmptyNode)(node_handle* made, graph_handle g, const node_handle* after,
                              std::size_t count) {
  return node_place{made, g, after, count}.add({});
}
status GPU(GraphAddChildGraphNode)(node_handle* made, graph_handle g, const node_handle* after,
                                   std::size_t count, graph_handle child) {
  return node_place{made, g, after, count}.add(running(graph_of(child)));
}
status GPU(GraphAddHostNode)(node_handle* made, graph_handle g, const node_handle* after, std::size_t count,
                             const GPU(HostNodeParams) * p) {
  return node_place{made, g, after, count}.add([call = *p](int /*stream*/) { call.fn(call.userData); });
}
status GPU(GraphAddKernelNode)(node_handle* made, graph_handle g, const node_handle* after, std::size_t count,
                               const GPU(KernelNodeParams) * p) {
  return node_place{made, g, after, count}.add_prepared(
      [p](action& work) { return prepare_launch(*p, work); });
}
status GPU(GraphAddMemcpyNode)(node_handle* made, graph_handle g, const node_handle* after, std::size_t count,
                               const GPU(Memcpy3DParms) * p) {
  return node_place{made, g, after, count}.add_prepared([p](action& work) { return prepare_copy(*p, work); });
}
status GPU(GraphAddMemcpyNode1D)(node_handle* made, graph_handle g, const node_handle* after,
                                 std::size_t count, void* to, const void* from, std::size_t bytes,
                                 GPU(MemcpyKind) /*kind*/) {
  return node_place{made, g, after, count}.add_prepared([&](action& work) {
    return runtime::get()->prepare_copy(address_of(to), address_of(from), {bytes}, work);
  });
}
status GPU(GraphAddMemsetNode)(node_handle* made, graph_handle g, const node_handle* after, std::size_t count,
                               const GPU(MemsetParams) * p) {
  return node_place{made, g, after, count}.add_prepared([p](action& work) {
    const std::string_view element(reinterpret_cast<const char*>(&p->value),
                                   std::clamp(p->elementSize, 1U, 4U));
    return runtime::get()->prepare_fill(address_of(p->dst), element,
                                        {p->width * p->elementSize, p->height, p->pitch}, work);
  });
}

status GPU(GraphKernelNodeSetParams)(node_handle node, const GPU(KernelNodeParams) * p) {
  return reported(prepare_launch(*p, node_of(node).work));
}
status GPU(GraphExecKernelNodeSetParams)(ready_graph ready, node_handle node,
                                         const GPU(KernelNodeParams) * p) {
  return reported(prepare_launch(*p, graph_of(ready).nodes.at(node_of(node).index).work));
}

#ifdef __HIP_PLATFORM_AMD__

status hipGraphInstantiate(ready_graph* ready, graph_handle g, node_handle* /*culprit*/, char* /*log*/,
                           std::size_t /*size*/) {
  return hipGraphInstantiateWithFlags(ready, g, 0);
}
status hipGraphExecUpdate(ready_graph ready, graph_handle g, node_handle* /*culprit*/,
                          hipGraphExecUpdateResult* result) {
  graph_of(ready) = graph_of(g);
  return give(result, hipGraphExecUpdateSuccess);
}

#else

status cudaGraphInstantiate(ready_graph* ready, graph_handle g, unsigned long long flags) {
  return cudaGraphInstantiateWithFlags(ready, g, flags);
}
status cudaGraphExecUpdate(ready_graph ready, graph_handle g, cudaGraphExecUpdateResultInfo* result) {
  graph_of(ready) = graph_of(g);
  return give(result, cudaGraphExecUpdateResultInfo{});
}
status cudaGraphAddEventRecordNode(node_handle* made, graph_handle g, const node_handle* after,
                                   std::size_t count, event_handle /*event*/) {
  return cudaGraphAddEmptyNode(made, g, after, count);
}

#if CUDART_VERSION >= 12020
status cudaGraphAddNode(node_handle* made, graph_handle g, const node_handle* after,
#if CUDART_VERSION >= 13000
                        const cudaGraphEdgeData* /*edges*/,
#endif
                        std::size_t count, cudaGraphNodeParams* p) {
  const cudaKernelNodeParams kernel{p->kernel.func,           p->kernel.gridDim,      p->kernel.blockDim,
                                    p->kernel.sharedMemBytes, p->kernel.kernelParams, nullptr};
  const cudaMemsetParams filling{p->memset.dst,         p->memset.pitch, p->memset.value,
                                 p->memset.elementSize, p->memset.width, p->memset.height};
  const cudaHostNodeParams call{p->host.fn, p->host.userData};
  switch (p->type) {
    case cudaGraphNodeTypeKernel: return cudaGraphAddKernelNode(made, g, after, count, &kernel);
    case cudaGraphNodeTypeMemcpy: return cudaGraphAddMemcpyNode(made, g, after, count, &p->memcpy.copyParams);
    case cudaGraphNodeTypeMemset: return cudaGraphAddMemsetNode(made, g, after, count, &filling);
    case cudaGraphNodeTypeHost: return cudaGraphAddHostNode(made, g, after, count, &call);
    case cudaGraphNodeTypeGraph: return cudaGraphAddChildGraphNode(made, g, after, count, p->graph.graph);
    case cudaGraphNodeTypeEmpty:
    case cudaGraphNodeTypeEventRecord: return cudaGraphAddEmptyNode(made, g, after, count);
    default:
      runtime::get()->out.note(step_kind::failure,
                               "the program adds a kind of node to a graph that rafter record cannot follow");
      return reported(failure::bad_value);
  }
}
#endif

status cudaEventRecordWithFlags(event_handle event, stream_handle stream, unsigned /*flags*/) {
  return cudaEventRecord(event, stream);
}

#endif

status GPU(GraphAddDependencies)(graph_handle /*g*/, const node_handle* earlier, const node_handle* later,
#if CUDART_VERSION >= 13000
                                 const cudaGraphEdgeData* /*edges*/,
#endif
                                 std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) node_of(later[i]).after.insert(node_of(earlier[i]).index);
  return success;
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
