// A recorded step as a sequence's file has it.
#pragma once

#include <rafter/io/compiled/parameters.hpp>
#include <rafter/io/json.hpp>
#include <rafter/text/digest.hpp>
#include <rafter/text/kernel_names.hpp>

#include "record/host/journals.hpp"

namespace rafter::record {

using io::json;

/// The folder beside a recording. Its files are named by their contents, so that writing one recording never
/// spoils a copy of another.
class data_folder {
 public:
  explicit data_folder(std::filesystem::path recording)
      : path_(std::move(recording.replace_extension(".data"))) {}

  /// Returns the copy's name, relative to the recording.
  const std::string& keep(const std::string& file, const char* extension) {
    std::string& name = names_[file];
    if (!name.empty()) return name;
    const std::filesystem::path copy =
        path_ / (io::detail::digest().add(io::detail::mapped_file(file).bytes()).text() + extension);
    const std::filesystem::path draft = std::filesystem::path(copy) += ".tmp" + std::to_string(getpid());
    std::filesystem::create_directory(path_);
    std::filesystem::copy_file(file, draft);
    std::filesystem::rename(draft, copy);
    return name = (path_.filename() / copy.filename()).string();
  }

 private:
  std::filesystem::path path_;
  std::map<std::string, std::string> names_;
};

inline json buffer_json(const journal& j, std::int64_t number) {
  const auto b = j.get<buffer>(entry_kind::buffer, number);
  return {{"buffer", b.symbol.empty() ? fmt::format("{}buffer{}", j.prefix, number) : io::demangle(b.symbol)},
          {"bytes", b.bytes}};
}

class step_writer {
 public:
  /// The contents of a buffer that has more than `most_parts` are left out.
  step_writer(const journal& j, data_folder& data, std::size_t most_parts)
      : j_(j), data_(data), most_parts_(most_parts) {}

  json write(const step& s) {
    json out = json::object();
    if (s.kind == step_kind::wait) {
      out["wait_for"] = s.waits_for == every_stream ? json("all") : json(s.waits_for);
      if (s.stream != the_host) out["stream"] = s.stream;
      return out;
    }
    if (s.kind == step_kind::launch) out = launch_json(s.launch);
    if (s.kind == step_kind::product) out = {{"name", j_.text(s.name)}, {"product", product_json(s.product)}};
    if (s.kind == step_kind::copy || s.kind == step_kind::fill) {
      out[s.kind == step_kind::copy ? "copy_bytes" : "fill_bytes"] = s.transfer.bytes;
      put_place(out, "from", s.transfer.from);
      put_place(out, "to", s.transfer.to);
      if (s.transfer.pageable) out["pageable"] = true;
    }
    if (s.graph != graph_role::outside) (s.kind == step_kind::launch ? out["launch"] : out)["mode"] = "graph";
    if (s.graph == graph_role::first) out["opens_graph"] = true;
    if (s.stream != 0) out["stream"] = s.stream;
    if (s.range != 0) out["range"] = j_.text(s.range);
    return out;
  }

 private:
  [[nodiscard]] json pointer_json(const place& at) const {
    json out = buffer_json(j_, at.buffer);
    if (at.offset != 0) out["offset"] = at.offset;
    return out;
  }

  void put_place(json& out, const char* key, const place& at) const {
    if (at.buffer != 0) (out[key] = pointer_json(at)).erase("bytes");
  }

  [[nodiscard]] json product_json(const product& p) const {
    json out{{"m", p.m},
             {"n", p.n},
             {"k", p.k},
             {"batch", p.batch},
             {"type", name_of(p.type)},
             {"result", name_of(p.result)},
             {"reads_result", p.reads_result}};
    put_place(out, "a", p.operands[0]);
    put_place(out, "b", p.operands[1]);
    put_place(out, "c", p.operands[2]);
    return out;
  }

  /// Into the "pointers" or the "tensor_maps" of something that starts at `first`.
  void put_pointer(json& out, const pointer& p, std::int64_t first = 0) const {
    json entry{{"at", p.at - first}};
    entry.update(pointer_json(p.to));
    if (p.tensor_map != 0) {
      const auto map = j_.get<tensor_map>(entry_kind::tensor_map, p.tensor_map);
      entry.update({{"type", fmt::format("u{}", 8 * map.element_bytes)},
                    {"dims", map.dims},
                    {"box", map.box},
                    {"swizzle", map.swizzle}});
      if (!map.strides.empty()) entry["strides"] = map.strides;
    }
    out[p.tensor_map != 0 ? "tensor_maps" : "pointers"].push_back(std::move(entry));
  }

  /// Null unless its type is known, and JSON can hold it exactly.
  static json number_json(std::string_view bytes, const io::detail::parameter_type& type) {
    using enum io::detail::parameter_kind;
    if (type.bytes != bytes.size()) return {};
    const auto bits = unpacked<std::uint64_t>(bytes);
    const auto unused = static_cast<int>(64 - 8 * bytes.size());
    if (type.kind == pointer && bits == 0) return 0;
    if (type.kind == integer)
      return type.name.starts_with("unsigned") ? json(bits)
                                               : json(static_cast<std::int64_t>(bits << unused) >> unused);
    const double value = bytes.size() == 4 ? unpacked<float>(bytes) : unpacked<double>(bytes);
    return type.kind == real && std::isfinite(value) ? json(value) : json();
  }

  [[nodiscard]] json argument_json(const launch& l, std::int64_t first, std::string_view bytes,
                                   const io::detail::parameter_type& type) const {
    json whole{{"hex", ""}};
    for (const char byte : bytes)
      whole["hex"].get_ref<std::string&>() += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    for (const pointer& p : l.pointers) {
      if (p.at == first && bytes.size() == sizeof(void*)) return pointer_json(p.to);
      if (p.at >= first && p.at < first + std::ssize(bytes)) put_pointer(whole, p, first);
    }
    const json number = number_json(bytes, type);
    return number.is_null() ? whole : number;
  }

  json contents_json(const contents& c) {
    json out = buffer_json(j_, c.buffer);
    if (const auto b = j_.get<buffer>(entry_kind::buffer, c.buffer); !b.symbol.empty())
      out["symbol"] = b.symbol;
    for (const part& p : c.parts) {
      json& entry = out["contents"].emplace_back(json{{"at", p.offset}, {"bytes", p.bytes}});
      entry.update(p.fill >= 0 ? json{{"fill", p.fill}}
                               : json{{"data", data_.keep(j_.files + "uploads", ".bin")}, {"skip", p.skip}});
    }
    for (const pointer& p : c.pointers) put_pointer(out, p);
    return out;
  }

  json launch_json(const launch& l) {
    const auto k = j_.get<kernel>(entry_kind::kernel, l.kernel);
    json out{{"name", io::excerpt(io::detail::without_namespaces(io::detail::source_name(k.symbol),
                                                                 io::detail::is_versioned_namespace),
                                  200)},
             {"binary", data_.keep(k.module, ".fatbin")},
             {"entry", k.symbol},
             {"launch", {{"grid", l.grid}, {"block", l.block}}},
             {"arguments", json::array()}};
    if (l.dynamic_shared > 0) out["launch"]["dynamic_shared"] = l.dynamic_shared;
    if (l.cluster[0] > 0) out["launch"]["cluster"] = l.cluster;
    auto types =
        io::detail::parameter_types(k.symbol, "").value_or(std::vector<io::detail::parameter_type>());
    if (types.size() != k.parameter_bytes.size()) types.assign(k.parameter_bytes.size(), {});
    for (std::size_t i = 0, first = 0; i < types.size(); first += k.parameter_bytes[i++])
      out["arguments"].push_back(
          argument_json(l, static_cast<std::int64_t>(first),
                        std::string_view(l.arguments).substr(first, k.parameter_bytes[i]), types[i]));
    for (const entry_number number : l.contents) {
      const auto c = j_.get<contents>(entry_kind::contents, number);
      if (c.parts.size() + c.pointers.size() <= most_parts_) out["buffers"].push_back(contents_json(c));
    }
    return out;
  }

  const journal& j_;
  data_folder& data_;
  std::size_t most_parts_;
};

}  // namespace rafter::record
