// The names that a program gives to stretches of its work, through NVTX or ROCTX.
#include "record/stand_in/runtime.hpp"

#if __has_include(<nvtx3/nvToolsExt.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#endif

using namespace rafter::record;

namespace {

int push_range(const char* name) {
  runtime::pushed_ranges().emplace_back(name != nullptr ? name : "");
  return static_cast<int>(runtime::pushed_ranges().size()) - 1;
}

int pop_range() {
  if (runtime::pushed_ranges().empty()) return -1;
  runtime::pushed_ranges().pop_back();
  return static_cast<int>(runtime::pushed_ranges().size());
}

std::uint64_t start_range(const char* name) {
  static std::uint64_t started = 0;
  const auto r = runtime::get();
  r->started_ranges[++started] = name != nullptr ? name : "";
  return started;
}

void end_range(std::uint64_t number) { runtime::get()->started_ranges.erase(number); }

#ifdef NVTX_VERSION

/// A registered string's handle is the string itself.
const char* name_in(const nvtxEventAttributes_t* a) {
  return a->messageType == NVTX_MESSAGE_TYPE_ASCII || a->messageType == NVTX_MESSAGE_TYPE_REGISTERED
             ? a->message.ascii
             : "range";
}

template <class Function>
void inject(const NvtxExportTableCallbacks& tables, NvtxCallbackModule home, unsigned number,
            Function* function) {
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  if (tables.GetModuleFunctionTable(home, &table, &size) != 0 && number < size)
    *table[number] = reinterpret_cast<NvtxFunctionPointer>(function);
}

#endif

}  // namespace

// The names are the vendors'.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int roctxRangePushA(const char* name) { return push_range(name); }
int roctxRangePop() { return pop_range(); }
std::uint64_t roctxRangeStartA(const char* name) { return start_range(name); }
void roctxRangeStop(std::uint64_t number) { end_range(number); }

#ifdef NVTX_VERSION

/// NVTX calls this in the library that NVTX_INJECTION64_PATH names.
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t table_of) {
  using attributes = const nvtxEventAttributes_t*;
  using domain = nvtxDomainHandle_t;
  const auto& t = *static_cast<const NvtxExportTableCallbacks*>(table_of(NVTX_ETID_CALLBACKS));
  inject(t, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushA, push_range);
  inject(
      t, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushW, +[](const wchar_t*) { return push_range("range"); });
  inject(
      t, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushEx,
      +[](attributes a) { return push_range(name_in(a)); });
  inject(t, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePop, pop_range);
  inject(t, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeStartA, start_range);
  inject(
      t, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeStartEx,
      +[](attributes a) { return start_range(name_in(a)); });
  inject(t, NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangeEnd, end_range);
  inject(
      t, NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx,
      +[](domain, attributes a) { return push_range(name_in(a)); });
  inject(
      t, NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, +[](domain) { return pop_range(); });
  inject(
      t, NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangeStartEx,
      +[](domain, attributes a) { return start_range(name_in(a)); });
  inject(
      t, NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangeEnd,
      +[](domain, std::uint64_t number) { end_range(number); });
  inject(
      t, NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringA,
      +[](domain, const char* text) { return strdup(text); });
  return 1;
}

#endif
}
// NOLINTEND(readability-identifier-naming)
