#include "ops/matmul.h"

#include "ops/elementwise.h"
#include "ops/execute.h"
#include "ops/output.h"
#include "ops/plans/product.h"
#include "runtime/errors.h"
#include "runtime/images.h"
#include "runtime/threads.h"

namespace mk {
namespace {

/// One axis of the result: its extent, and which axis of each factor moves along it, if any.
struct ResultAxis {
  int64_t extent;
  std::optional<size_t> of_a, of_b;
};
using ResultAxes = std::vector<ResultAxis>;

Algorithm parse_algorithm(std::string_view name) {
  if (name == "auto") return Algorithm::automatic;
  if (name == "naive") return Algorithm::naive;
  if (name == "tiled") return Algorithm::tiled;
  if (name == "simdgroup") return Algorithm::simdgroup;
  if (name == "tensor") return Algorithm::tensor;
  throw ValueError(text("matmul: there is no algorithm '", name,
                        R"('; use "auto", "naive", "tiled", "simdgroup" or "tensor")"));
}

size_t depth_axis_of_b(const Array& b) { return b.rank() > 1 ? b.rank() - 2 : 0; }

void check_depths(std::string_view op, const Array& a, const Array& b) {
  const int64_t a_depth = a.shape.back(), b_depth = b.shape[depth_axis_of_b(b)];
  if (a_depth == b_depth) return;
  throw ValueError(text(op, ": shapes ", describe(a.shape), " and ", describe(b.shape),
                        " do not fit; the first has ", a_depth, " columns and the second ", b_depth,
                        " rows"));
}

ResultAxes matmul_axes(const Array& a, const Array& b, const OptionalArray& out) {
  const auto batch_of = [](const Array& x) {
    return Dims(x.shape.begin(), x.shape.end() - (x.rank() > 1 ? 2 : 1));
  };
  const Dims a_batch = batch_of(a), b_batch = batch_of(b);
  std::optional<Dims> batch = broadcast_shapes(a_batch, b_batch);
  if (!batch) {
    throw ValueError(text("matmul: the batch axes of shapes ", describe(a.shape), " and ",
                          describe(b.shape), " do not broadcast"));
  }
  // As in NumPy, the batch axes also broadcast to those of a larger `out`.
  const int matrix_axes = int{a.rank() > 1} + int{b.rank() > 1};
  if (out && std::ssize(out->shape) > matrix_axes) {
    Dims out_batch(out->shape.begin(), out->shape.end() - matrix_axes);
    if (broadcast_shapes(*batch, out_batch) == out_batch) batch = std::move(out_batch);
  }
  ResultAxes axes;
  for (size_t i = 0; i < batch->size(); ++i) {
    const auto axis_in = [&](const Dims& own) -> std::optional<size_t> {
      const size_t missing = batch->size() - own.size();
      if (i < missing || own[i - missing] == 1) return std::nullopt;
      return i - missing;
    };
    axes.push_back({(*batch)[i], axis_in(a_batch), axis_in(b_batch)});
  }
  if (a.rank() > 1) axes.push_back({a.shape[a.rank() - 2], a.rank() - 2, std::nullopt});
  if (b.rank() > 1) axes.push_back({b.shape.back(), std::nullopt, b.rank() - 1});
  return axes;
}

ResultAxes dot_axes(const Array& a, const Array& b) {
  ResultAxes axes;
  for (size_t i = 0; i + 1 < a.rank(); ++i) axes.push_back({a.shape[i], i, std::nullopt});
  for (size_t i = 0; i < b.rank(); ++i) {
    if (i != depth_axis_of_b(b)) axes.push_back({b.shape[i], std::nullopt, i});
  }
  return axes;
}

/// The longest axis along which `still` does not move, to serve as m or n. Choosing after merging
/// turns a stack of matrices times one matrix into a single tall product.
Axis take_edge(Axes& axes, size_t still) {
  std::optional<size_t> longest;
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].stride[still] == 0 && (!longest || axes[i].extent > axes[*longest].extent)) {
      longest = i;
    }
  }
  return longest ? take_axis(axes, *longest) : Axis{1, {}};
}

/// NVIDIA's tensor cores take 16-bit floats from sm_80. They take float32 only as doubles, in code
/// for sm_90, and some of those GPUs have few units for doubles.
bool has_quick_tensors(const DeviceInfo& device, DType dtype) {
  constexpr unsigned kAmpere = 80, kHopper = 90;
  if (device.kind != DeviceKind::cuda) return true;
  const MkUnit& unit = builtin_library().bundle().units[0];
  const auto has_code = [&](auto suits) {
    return std::ranges::any_of(std::span(unit.cuda_images, unit.cuda_image_count), suits);
  };
  if (dtype != DType::float32) {
    return has_code([&](const MkCudaImage& image) {
      return image.architecture >= kAmpere && runs_on(image, device.architecture);
    });
  }
  return device.architecture == kHopper && device.has_quick_doubles &&
         has_code([](const MkCudaImage& image) {
           return image.architecture == kHopper && !image.is_ptx;
         });
}

Matmul describe_product(const Array& a, const Array& b, const ResultAxes& result_axes,
                        Algorithm algorithm, const Array& result) {
  Space batch = space_of(Operands::of(&a, &b, result));
  for (size_t i = 0; i < result_axes.size(); ++i) {
    const auto& [extent, of_a, of_b] = result_axes[i];
    batch.axes.push_back(
        {static_cast<uint64_t>(extent),
         {of_a ? a.strides[*of_a] : 0, of_b ? b.strides[*of_b] : 0, result.strides[i]}});
  }
  batch.axes = simplify(std::move(batch.axes), kOutput);
  const Axis m = take_edge(batch.axes, kSecond);
  const Axis n = take_edge(batch.axes, kFirst);
  const Axis k{static_cast<uint64_t>(a.shape.back()),
               {a.strides.back(), b.strides[depth_axis_of_b(b)], 0}};
  const DeviceInfo& device = result.device->info();
  const unsigned cores = device.kind == DeviceKind::cpu ? num_threads(device.cores) : 1;
  return {result.dtype,
          m,
          n,
          k,
          std::move(batch),
          algorithm,
          device.has_simdgroup_matrix,
          device.has_tensors,
          has_quick_tensors(device, result.dtype),
          cores};
}

/// A GPU copies a factor's lines in pieces of 16 bytes, if they start on such a boundary.
bool has_aligned_lines(const Matmul& matmul, const Array& factor, size_t operand) {
  const auto piece = static_cast<int64_t>(kBufferAlignment / size_of(factor.dtype));
  const auto is_aligned = [&](const Axis& axis) {
    return axis.extent == 1 || axis.stride[operand] == 1 || axis.stride[operand] % piece == 0;
  };
  return factor.offset % piece == 0 && is_aligned(matmul.m) && is_aligned(matmul.n) &&
         is_aligned(matmul.k) && std::ranges::all_of(matmul.batch.axes, is_aligned);
}

/// Copying a factor costs far less than multiplying without tensors, unless it is read only once.
/// Aligning one gains less, so it takes more uses, and enough work to pay for a launch.
bool is_worth_copying(const Matmul& matmul, const Array& factor, size_t operand) {
  constexpr uint64_t kLeastUses = 16, kLeastUsesToAlign = 512, kLeastWorkToAlign = 1 << 29;
  const uint64_t uses = (operand == kFirst ? matmul.n : matmul.m).extent;
  if (uses < kLeastUses || std::ranges::find(factor.strides, 0) != factor.strides.end())
    return false;
  if (!lies_as_tensor(matmul, operand)) return true;
  return uses >= kLeastUsesToAlign && tuning_for(*factor.device).timed_tensor_cores > 0 &&
         static_cast<uint64_t>(factor.size()) >= kLeastWorkToAlign / uses &&
         !has_aligned_lines(matmul, factor, operand);
}

/// In C order, with every row aligned.
Array room_for_copy(const Array& factor) {
  const size_t piece = kBufferAlignment / size_of(factor.dtype);
  Dims padded = factor.shape;
  // A column's elements must stay neighbours.
  int64_t& row =
      padded.size() > 1 && padded.back() == 1 ? padded[padded.size() - 2] : padded.back();
  row = static_cast<int64_t>(divide_up(row, piece) * piece);
  Array room = empty(*factor.device, factor.dtype, padded);
  room.shape = factor.shape;
  return room;
}

void run(const Array& a, const Array& b, const ResultAxes& axes, Algorithm algorithm,
         const Array& result) {
  const Matmul matmul = describe_product(a, b, axes, algorithm, result);
  const bool wants_tensors = prefers_tensors(matmul, tuning_for(*result.device));
  for (const size_t operand : {kFirst, kSecond}) {
    const Array& factor = operand == kFirst ? a : b;
    if (!wants_tensors || !is_worth_copying(matmul, factor, operand)) continue;
    const Array copy = room_for_copy(factor);
    const Array &left = operand == kFirst ? copy : a, &right = operand == kFirst ? b : copy;
    // A matrix too long for tensors stays so.
    if (is_worth_copying(describe_product(left, right, axes, algorithm, result), copy, operand))
      continue;
    copy_into({factor}, copy);
    return run(left, right, axes, algorithm, result);
  }
  execute(Operands::of(&a, &b, result),
          [&](const Tuning& tuning) { return plan_matmul(matmul, tuning); });
}

void check_hardware(const Device& device, DType dtype, Algorithm algorithm) {
  const bool is_tensor = algorithm == Algorithm::tensor;
  if (!is_tensor && algorithm != Algorithm::simdgroup) return;
  if (!is_float(dtype)) {
    throw TypeError(
        text("matmul: ", is_tensor ? "the tensor algorithm takes" : "simdgroup_matrix holds",
             " only floats, not ", name_of(dtype), "; use algorithm=\"tiled\""));
  }
  const DeviceInfo& info = device.info();
  if (!(is_tensor ? info.has_tensors : info.has_simdgroup_matrix)) {
    throw DeviceError(text("matmul: ", info.name, " has no ",
                           is_tensor ? "tensors, which need macOS 26" : "simdgroup_matrix",
                           "; use algorithm=\"tiled\""));
  }
}

Array product(std::string_view op, const Array& a, const Array& b, const ResultAxes& axes,
              Algorithm algorithm, const OptionalArray& out) {
  const DType dtype = promote(a.dtype, b.dtype);
  check_hardware(*a.device, dtype, algorithm);
  Dims shape;
  for (const ResultAxis& axis : axes) shape.push_back(axis.extent);
  Output output({op, *a.device, dtype, shape}, out, {&a, &b});
  if (dtype == DType::boolean) {
    // Counted in floats, where a sum of ones can lose precision but never wrap back to zero.
    const Array counts = empty(*a.device, DType::float32, shape);
    run(converted(a, counts.dtype), converted(b, counts.dtype), axes, algorithm, counts);
    copy_into({counts}, output.target());
  } else {
    run(converted(a, dtype), converted(b, dtype), axes, algorithm, output.target());
  }
  return output.finish();
}

}  // namespace

Array matmul(const Array& a, const Array& b, std::string_view algorithm, const OptionalArray& out) {
  const Algorithm chosen = parse_algorithm(algorithm);
  if (a.rank() == 0 || b.rank() == 0) {
    throw ValueError("matmul: an operand has no axes; use multiply to scale by a number");
  }
  check_depths("matmul", a, b);
  return product("matmul", a, b, matmul_axes(a, b, out), chosen, out);
}

Array dot(const Array& a, const Array& b, const OptionalArray& out) {
  if (a.rank() == 0 || b.rank() == 0) {
    const std::array<InputType, 2> types = {{{a.dtype}, {b.dtype}}};
    const std::array<Input, 2> inputs = {{{a}, {b}}};
    return elementwise(resolve(op_of(kFunction_multiply), types), *a.device, inputs, out);
  }
  check_depths("dot", a, b);
  return product("dot", a, b, dot_axes(a, b), Algorithm::automatic, out);
}

}  // namespace mk
