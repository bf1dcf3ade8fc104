// A line is sorted in one of three ways, by its length:
//
//            GPU                                      CPU
//   tiny     each element counts those before it      a network, over several lines at once
//   short    a radix sort in threadgroup memory       a radix sort in the cache
//   long     a radix sort, with launches for each digit, in which groups take spans of the line
//
// If few elements are wanted, each span first gives up all but its best, until few are left.
#include "ops/plans/sort.h"

#include <algorithm>

namespace mk {
namespace {

/// Up to this many, each group of a scatter adds up the spans' counts itself, which saves a launch.
constexpr uint64_t kMostUnscannedSpans = 16;
/// Longer spans mean fewer counts, but a less even end to the launch.
constexpr uint64_t kMostTilesPerSpan = 16;
constexpr uint64_t kSortWaves = 8;

/// The longest line that stays in a core's cache with its scratch.
constexpr uint64_t kSerialShortLine = 1 << 16;
/// The most groups that share a line, or that have scratch.
constexpr uint64_t kMostSerialSortGroups = 128;
/// Elements that are worth waking another core to sort.
constexpr uint64_t kSerialSortElements = 1 << 14;

/// A selection must drop all but one element in this many to be worth its launch.
constexpr uint64_t kLeastThinning = 4;
/// A shorter line leaves a group's threads too little to do.
constexpr uint64_t kShortestSelection = 512;
/// A GPU's span fits in its cache, and a CPU's is long enough for the bound to dismiss most of it.
constexpr uint64_t kSelectionSpan = 1 << 12;
constexpr uint64_t kSerialSelectionSpan = 1 << 17;
/// A span keeps at most one element in this many.
constexpr uint64_t kSpanThinning = 8;
/// Beyond this, spans are so long that a few groups would take longer than a sort by all of them.
constexpr uint64_t kMostSelected = 1 << 14;

/// A sort moves each byte several times, and ranks it as well.
constexpr uint64_t kSortWorkPerElement = 64;

class SortPlanner {
 public:
  SortPlanner(const SortRequest& request, const Tuning& tuning)
      : request_(request),
        tuning_(tuning),
        serial_(tuning.serial || tuning.group_size < kSortGroup),
        size_(size_of(request.dtype)),
        indices_(add_buffer(0)) {
    step_.order = sort_order(request.dtype, request.descending);
    step_.origin = request.origin;
    step_.line_stride = request.line_stride;
    step_.lines = request.lines;
    step_.length = static_cast<uint32_t>(request.length);
  }

  SortPlan plan() && {
    while (should_select()) select();
    if (step_.length > (serial_ ? kSerialShortLine : sort_tile(size_))) {
      sort_long();
    } else if (serial_) {
      sort_short_serial();
    } else if (step_.length > kTinyLine) {
      sort_whole_lines("sort_short", sort_tile(size_) / step_.length);
    } else {
      sort_whole_lines("sort_tiny", kSortGroup / step_.length);
    }
    plan_.values = values_;
    plan_.indices = indices_;
    plan_.result_length = step_.length;
    return std::move(plan_);
  }

 private:
  /// One of no bytes stands in for an operand that a launch does not use.
  SortBuffer add_buffer(size_t bytes) {
    plan_.buffers.push_back(bytes);
    return plan_.buffers.size() - 1;
  }

  void add_launch(std::string_view family, std::vector<SortBuffer> inputs,
                  std::vector<SortBuffer> outputs, uint64_t groups, uint64_t group_elements) {
    const std::string name = std::string(family).append(serial_ ? "_serial" : "");
    plan_.launches.push_back({kernel_name(name, bits_type(request_.dtype)), std::move(inputs),
                              std::move(outputs), groups, serial_ ? 1 : uint32_t{kSortGroup},
                              group_elements * kSortWorkPerElement, step_});
  }

  /// Says what the next launch writes: the results, or all that a later launch needs.
  void set_results(uint64_t kept, bool is_last) {
    step_.kept = static_cast<uint32_t>(kept);
    step_.writes_values = request_.wants_values || !is_last;
    step_.index_format = !request_.wants_indices ? kNoIndices
                         : is_last               ? kWideIndices
                                                 : kNarrowIndices;
  }

  SortBuffer add_values() {
    return add_buffer(step_.writes_values ? step_.lines * step_.kept * size_ : 0);
  }
  SortBuffer add_indices() {
    return add_buffer(step_.lines * step_.kept * index_size(step_.index_format));
  }

  /// Makes the last launch's results the next one's input.
  void advance(SortBuffer values, SortBuffer indices) {
    values_ = values;
    indices_ = indices;
    step_.origin = 0;
    step_.line_stride = step_.length = step_.kept;
    step_.reads_indices = request_.wants_indices;
  }

  void set_span(uint64_t span) {
    step_.span = static_cast<uint32_t>(std::min<uint64_t>(span, step_.length));
    step_.spans = static_cast<uint32_t>(divide_up(step_.length, span));
  }

  bool should_select() const {
    if (step_.length < request_.kept * kLeastThinning) return false;
    if (serial_) return step_.length > kNetworkLine;
    return step_.length >= kShortestSelection && request_.kept <= kMostSelected;
  }

  void select() {
    const uint64_t wanted = request_.kept;
    set_span(std::max(serial_ ? kSerialSelectionSpan : kSelectionSpan, wanted * kSpanThinning));
    const uint64_t whole_spans = step_.spans - 1, groups = step_.lines * step_.spans;
    const uint64_t last_span = step_.length - whole_spans * step_.span;
    step_.wanted = static_cast<uint32_t>(wanted);
    set_results(whole_spans * wanted + std::min(wanted, last_span), false);
    std::vector<SortBuffer> outputs = {add_values(), add_indices()};
    if (serial_) {
      step_.room = static_cast<uint32_t>(2 * (wanted + kSelectBlock));
      outputs.push_back(add_buffer(groups * step_.room * size_));
      outputs.push_back(add_buffer(groups * step_.room * sizeof(uint32_t)));
    }
    add_launch("select_first", {values_, indices_}, outputs, groups, step_.span);
    advance(outputs[0], outputs[1]);
  }

  void sort_whole_lines(std::string_view family, uint64_t group_lines, bool has_scratch = false) {
    const uint64_t groups = divide_up(step_.lines, group_lines);
    step_.group_lines = static_cast<uint32_t>(group_lines);
    set_results(request_.kept, true);
    std::vector<SortBuffer> outputs = {add_values(), add_indices()};
    if (has_scratch) {
      step_.room = 2 * step_.length;
      const size_t index_bytes = request_.wants_indices ? sizeof(uint32_t) : 0;
      outputs.push_back(add_buffer(groups * step_.room * size_));
      outputs.push_back(add_buffer(groups * step_.room * index_bytes));
    }
    add_launch(family, {values_, indices_}, outputs, groups, group_lines * step_.length);
    advance(outputs[0], outputs[1]);
  }

  void sort_short_serial() {
    const uint64_t group_lines = divide_up(kSerialSortElements, step_.length);
    if (step_.length <= kNetworkLine) {
      sort_whole_lines("sort_network", divide_up(group_lines, kNetworkLanes) * kNetworkLanes);
    } else {
      const uint64_t share = divide_up(step_.lines, kMostSerialSortGroups);
      sort_whole_lines("sort_lines", std::max(group_lines, share), true);
    }
  }

  uint64_t long_span() const {
    if (serial_) {
      return std::max(kSerialShortLine / 2, divide_up(step_.length, kMostSerialSortGroups));
    }
    const uint64_t tile = sort_tile(size_), tiles = step_.lines * divide_up(step_.length, tile);
    const uint64_t groups = divide_up(tuning_.threads_to_fill, kSortGroup) * kSortWaves;
    return tile * std::min(divide_up(tiles, groups), kMostTilesPerSpan);
  }

  void sort_long() {
    set_span(long_span());
    step_.is_scanned = !serial_ && step_.spans > kMostUnscannedSpans;
    const SortBuffer counts =
        add_buffer(step_.lines * (step_.spans + 1) * kDigitValues * sizeof(uint32_t));
    // Passes take turns with two pairs of buffers, each as large as its greatest use.
    const std::array values = {add_buffer(0), add_buffer(0)};
    const std::array indices = {add_buffer(0), add_buffer(0)};
    for (size_t pass = 0; pass < size_; ++pass) {
      step_.shift = static_cast<uint32_t>(pass * kDigitBits);
      set_results(step_.length, pass + 1 == size_);
      reserve(values[pass % 2], step_.writes_values ? size_ : 0);
      reserve(indices[pass % 2], index_size(step_.index_format));
      add_pass(counts, values[pass % 2], indices[pass % 2]);
    }
  }

  void reserve(SortBuffer buffer, size_t element_size) {
    size_t& bytes = plan_.buffers[buffer];
    bytes = std::max<size_t>(bytes, step_.lines * step_.length * element_size);
  }

  void add_pass(SortBuffer counts, SortBuffer values, SortBuffer indices) {
    const uint64_t groups = step_.lines * step_.spans;
    add_launch("sort_count", {values_}, {counts}, groups, step_.span);
    if (step_.is_scanned) {
      add_launch("sort_scan", {}, {counts}, step_.lines * (kDigitValues / kScanDigits),
                 step_.spans);
      plan_.launches.back().kernel = "sort_scan";  // Counts have only one width.
    }
    add_launch("sort_scatter", {values_, indices_, counts}, {values, indices}, groups, step_.span);
    advance(values, indices);
  }

  const SortRequest& request_;
  const Tuning& tuning_;
  bool serial_;
  size_t size_;
  SortPlan plan_;
  // The next launch's input.
  SortBuffer values_ = 0, indices_;
  SortStep step_{};
};

}  // namespace

SortOrder sort_order(DType dtype, bool descending) {
  const uint64_t sign = uint64_t{1} << (8 * size_of(dtype) - 1);
  SortOrder order{is_float(dtype) || is_signed(dtype) ? sign : 0, 0, 0};
  if (descending) order.flip = ~order.flip;
  if (is_float(dtype)) order.magnitude = sign - 1;
  if (dtype == DType::boolean) order.magnitude = 0xff;
  if (dtype == DType::float16) order.infinity = 0x7c00;
  if (dtype == DType::bfloat16) order.infinity = 0x7f80;
  if (dtype == DType::float32) order.infinity = 0x7f800000;
  return order;
}

SortPlan plan_sort(const SortRequest& request, const Tuning& tuning) {
  return SortPlanner(request, tuning).plan();
}

}  // namespace mk
