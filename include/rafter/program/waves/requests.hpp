// Counts a wave's requests by their site and their buffer.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <functional>

#include <rafter/program/waves/request_cost.hpp>
#include <rafter/program/waves/wave.hpp>

namespace rafter::model::following {

/// One site's accesses to one buffer.
struct buffer_use {
  std::size_t site = 0;
  std::size_t buffer = 0;
  byte_range reach = no_bytes;  ///< of the addresses that were known
  lane_request first{};
  std::int64_t outside_offset = 0;  ///< one that lies outside the buffer
  word origins = 0;                 ///< of its addresses
  bool follows_data = false;
};

/// Tallies have keys: the basic blocks', then the instructions', then the uses'.
class request_counter {
 public:
  std::vector<buffer_use> uses;
  /// Told of each request, if it is set. A copy has a box, and its corner as every lane's offset.
  std::function<void(std::size_t use, const lane_request&, const copied_box*)> listener;

  request_counter(const sliced_kernel& kernel, const launch_setup& launch, step_machine& machine)
      : kernel_(kernel), memory_(launch.memory), machine_(machine), of_site_(kernel.code.sites.size()) {}

  [[nodiscard]] std::size_t key_of_instruction(std::size_t at) const {
    return kernel_.flow.blocks.size() + at;
  }
  [[nodiscard]] std::size_t key_of_use(std::size_t use) const {
    return key_of_instruction(kernel_.code.instructions.size()) + use;
  }

  [[nodiscard]] const access_site& site_of(std::size_t use) const {
    return kernel_.code.sites[uses[use].site];
  }

  /// Returns the space that the request went to, if any lane made it.
  std::optional<memory_space> count(std::size_t site_index, wave_registers& w, lane_mask lanes,
                                    counter& out) {
    const access_site& site = kernel_.code.sites[site_index];
    const lane_values& enabled = machine_.at(w, site.enabled);
    lanes &= enabled.where_true(lanes) | enabled.guessed;
    if (site.scalar) lanes &= 1;
    if (lanes == 0) return std::nullopt;
    const word halves = site.scalar ? 1 : w.width / least_lanes;
    w.work += 10 * halves;
    if (site.is_copy()) {
      count_copy(site_index, w, lanes, out);
      return memory_space::global;
    }
    if (site.shape == access_shape::operands) {
      const auto width = static_cast<double>(w.width);
      const double passes = width * site.bytes / bank_row_bytes;
      out[key_of_use(use_of(site_index, shared_window))].add({.times = 1,
                                                              .lanes = width,
                                                              .amount = passes * bank_row_bytes,
                                                              .passes = passes,
                                                              .least_passes = passes},
                                                             1);
      return memory_space::shared;
    }
    const lane_values& addresses = machine_.at(w, site.address);
    const bool guessed = (addresses.guessed & lanes) != 0;
    std::size_t index = memory_.index_at(addresses.of[first_lane(lanes)]);
    if (site.space == memory_space::global && memory_.buffers[index].space != memory_space::global && guessed)
      index = unknown_buffer;
    const memory_buffer& buffer = memory_.buffers[index];
    if (index == local_window && addresses.uniform && !guessed)
      return count_spill(site_index, addresses, lanes, out);
    const byte_range reach = take_offsets(addresses, lanes, site, index);

    const std::size_t use = use_of(site_index, index);
    buffer_use& u = uses[use];
    tally& t = out[key_of_use(use)];
    t.add(remembered_cost(site, buffer.space, w), 1);
    u.origins |= addresses.origins;
    u.follows_data = u.follows_data || addresses.loaded_at != 0;
    if (std::popcount(lanes) > std::popcount(u.first.lanes)) u.first = request_;
    if (guessed) {
      ++t.guessed;
    } else {
      note_reach(u, t, reach);
    }
    if (site.kind != access_kind::read) forget_contents(site, index);
    if (listener && !guessed) listener(use, request_, nullptr);
    return served_from(site, buffer);
  }

 private:
  std::size_t use_of(std::size_t site, std::size_t buffer) {
    for (const std::size_t use : of_site_[site]) {
      if (uses[use].buffer == buffer) return use;
    }
    uses.push_back({site, buffer});
    return of_site_[site].emplace_back(uses.size() - 1);
  }

  /// Kernels that spill do little else, and such a request is always the same.
  memory_space count_spill(std::size_t site, const lane_values& addresses, lane_mask lanes, counter& out) {
    const std::size_t use = use_of(site, local_window);
    const std::int64_t offset = offset_at(addresses.of[0]);
    const int bytes = kernel_.code.sites[site].bytes;
    const double active = std::popcount(lanes);
    out[key_of_use(use)].add(
        {.times = 1, .lanes = active, .amount = active * bytes, .passes = 1, .least_passes = 1}, 1);
    uses[use].reach.cover({offset, offset + bytes});
    uses[use].origins |= addresses.origins;
    return memory_space::local;
  }

  /// Guessed addresses are folded into the buffer. Returns the reach of the lanes that go to it.
  byte_range take_offsets(const lane_values& addresses, lane_mask lanes, const access_site& site,
                          std::size_t index) {
    const word kept = index == shared_window ? step_machine::shared_offset_mask : ~word{0};
    const std::int64_t size = memory_.buffers[index].bytes / site.bytes * site.bytes;
    byte_range reach = no_bytes;
    request_.lanes = lanes;
    for (std::size_t lane = 0; lane < kernel_.code.lanes; ++lane) {
      std::int64_t& offset = request_.offsets[lane] = 0;
      if (!has_lane(lanes, lane)) continue;
      offset = std::clamp(static_cast<std::int64_t>((addresses.of[lane] - base_of(index)) & kept),
                          -farthest_offset, farthest_offset);
      if (has_lane(addresses.guessed, lane)) {
        if (size > 0) offset = (offset % size + size) % size;
        offset &= -static_cast<std::int64_t>(site.bytes);
      } else if (buffer_at(addresses.of[lane]) == index) {
        reach.cover({offset, offset + site.bytes});
      }
    }
    return reach;
  }

  void note_reach(buffer_use& u, tally& t, const byte_range& reach) const {
    u.reach.cover(reach);
    const std::int64_t size = memory_.buffers[u.buffer].bytes;
    if (u.buffer != unknown_buffer && (size == 0 || (reach.low >= 0 && reach.high <= size))) return;
    ++t.outside;
    u.outside_offset = reach.low < 0 ? reach.low : reach.high - 1;
  }

  /// Most requests repeat a pattern, whole lines further on.
  const tally& remembered_cost(const access_site& site, memory_space space, wave_registers& w) {
    const std::int64_t line = request_.offsets[first_lane(request_.lanes)] & -line_bytes;
    word hash = static_cast<word>(site.bytes) << 12 | index_of(space) << 8 | word{site.merges} << 7 |
                static_cast<word>(site.shape) << 4 | index_of(site.kind);
    hash += request_.lanes * 0xbf58476d1ce4e5b9;
    for (const std::size_t lane : lanes_in{request_.lanes})
      hash += static_cast<word>(request_.offsets[lane] - line) * lane_salts[lane];
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    auto& [known, cost] = costs_[hash >> (64 - cost_bits)];
    if (known != hash || cost.times == 0) {
      known = hash;
      cost = cost_of(request_, site, space);
      w.work += 50 * (w.width / least_lanes) * (w.width / least_lanes);
    }
    return cost;
  }

  void forget_contents(const access_site& site, std::size_t buffer) {
    const bool stale =
        buffer == shared_window
            ? kernel_.reads_back[memory_space::shared] && (site.async || site.kind == access_kind::atomic)
            : kernel_.reads_back[memory_space::global] && memory_.buffers[buffer].has_contents();
    for (const std::size_t lane : lanes_in{stale ? request_.lanes : 0})
      machine_.overwrite(buffer, request_.offsets[lane], site.bytes);
  }

  [[nodiscard]] copied_box box_of(const access_site& site, const wave_registers& w, std::size_t lane) const {
    const word address = machine_.at(w, site.address).of[lane];
    const auto operand = [&](std::size_t i) -> std::int64_t {
      return static_cast<std::int32_t>(machine_.at(w, site.operands[i]).of[lane]);
    };
    if (site.shape == access_shape::run)
      return {memory_.index_at(address),
              offset_at(address),
              {offset_at(address), offset_at(address) + operand(0)}};
    const auto found = memory_.tensor_maps.find(address);
    if (found == memory_.tensor_maps.end() || found->second.dims.size() != site.operands.size()) {
      refuse(place_of(kernel_.code.instructions[site.instruction]), ": this copy needs a tensor map of ",
             site.operands.size(), " dimensions in ", memory_.buffers[memory_.index_at(address)].name,
             ": give a buffer's tensor_map, or a struct's tensor_maps");
    }
    const tensor_map& map = found->second;
    copied_box box{memory_.index_at(map.base), offset_at(map.base), {offset_at(map.base)}};
    for (std::size_t d = 0; d < map.dims.size(); ++d) {
      const std::int64_t from = std::clamp<std::int64_t>(operand(d), 0, map.dims[d]);
      box.corner += std::clamp(operand(d), -map.box[d], map.dims[d]) * map.strides[d];
      box.run.low += from * map.strides[d];
      box.rows.push_back({std::clamp(operand(d) + map.box[d], from, map.dims[d]) - from, map.strides[d]});
    }
    box.run.high = box.run.low + box.rows.front().extent * map.strides[0];
    box.rows.erase(box.rows.begin());
    return box;
  }

  void count_copy(std::size_t site_index, const wave_registers& w, lane_mask lanes, counter& out) {
    const access_site& site = kernel_.code.sites[site_index];
    const copied_box box = box_of(site, w, first_lane(lanes));
    const auto run = static_cast<double>(box.run.high - box.run.low);
    if (run * box.runs() <= 0) return;
    const std::size_t use = use_of(site_index, box.buffer);
    tally& t = out[key_of_use(use)];
    const double sectors = box.runs() * std::ceil(run / sector_bytes);
    t.add({.times = 1, .lanes = 1, .amount = run * box.runs(), .sectors = sectors, .least_sectors = sectors},
          1);
    lane_mask guessed = machine_.at(w, site.address).guessed;
    for (const slot s : site.operands) guessed |= machine_.at(w, s).guessed;
    if ((guessed & lanes) != 0) {
      ++t.guessed;
      return;
    }
    byte_range reach = box.run;
    for (const describing::mode& m : box.rows) reach.high += (m.extent - 1) * m.stride;
    note_reach(uses[use], t, reach);
    std::fill_n(request_.offsets.begin(), kernel_.code.lanes, box.corner);
    request_.lanes = lanes;
    if (listener) listener(use, request_, &box);
  }

  static constexpr int cost_bits = 10;
  static constexpr lane_words lane_salts = [] {
    lane_words salts{};
    for (word next = 1; word & salt : salts) salt = (next = (next ^ next >> 29) * 0xbf58476d1ce4e5b9 + 1) | 1;
    return salts;
  }();

  const sliced_kernel& kernel_;
  const address_space& memory_;
  step_machine& machine_;
  std::vector<std::vector<std::size_t>> of_site_;
  lane_request request_;
  std::vector<std::pair<word, tally>> costs_{std::size_t{1} << cost_bits};
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
