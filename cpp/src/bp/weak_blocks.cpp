// An edge's factor is its rate, and all pairs act through a mean field of 1 / (1 + odds).
//
// A message leaves out its receiver's own effect on the sender, which is Onsager's reaction, or the
// echo. Summed over all pairs, the echo is in proportion to p (1 - p), with p the probability of an
// edge. Messages on the edges alone would leave out p, which is too much. So a share p of the edges
// are plain: they pass marginals, which leave out nothing. The free energy is then right to second
// order in the contrast, at any density and beside hubs.
#include "weak_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "attribute_fields.hpp"
#include "block_factors.hpp"
#include "blockmodel/log_gamma.hpp"
#include "sbmkit/blockmodel/column.hpp"
#include "sbmkit/support/packs.hpp"
#include "stack_beliefs.hpp"
#include "stopping.hpp"

namespace sbmkit::blockmodel {
namespace {

constexpr int steps_to_converge = 100;
// How many ends ahead a message's destination is fetched into the cache.
constexpr Count lookahead = 32;

using TwoFloats = float __attribute__((vector_size(8)));
using FourFloats = float __attribute__((vector_size(16)));

// e^x to six digits, with x kept within 16 of 0. It is 2^whole times a series in what is left.
SBMKIT_INLINE Floats bounded_exp(Floats x) {
  using Integers = decltype(x > x);
  x = -larger(-larger(x, Floats{} - 16), Floats{} - 16);
  const Integers whole = __builtin_convertvector(x * 1.442695F + 32.5F, Integers) - 32;
  const Floats rest = x - __builtin_convertvector(whole, Floats) * 0.6931472F;
  Floats series = Floats{} + 1;
  for (const float order : {6.0F, 5.0F, 4.0F, 3.0F, 2.0F, 1.0F})
    series = 1 + series * rest * (1 / order);
  return series * reinterpret_cast<Floats>((whole + 127) << 23);
}

// A node's numbers for its blocks fill so many packs; 0 leaves that to run time.
template <class Pack, std::size_t fixed_packs>
class Propagation {
 public:
  Propagation(const BlockCounts& start, const Score& score, Ties ties, Control& control)
      : start_(start),
        graph_(start.graph()),
        control_(control),
        n_blocks_(start.n_blocks()),
        stride_((n_blocks_ + lanes - 1) / lanes * lanes),
        factors_(start, score, ties, stride_),
        expected_{{factors_.odds().n_classes(), n_blocks_}, {}, {}},
        twins_(graph_.neighbours.size() + lookahead, 0),
        plain_(graph_.neighbours.size(), 0),
        messages_(graph_.neighbours.size() * stride_),
        marginals_(graph_.n_nodes() * stride_, 0),
        attributes_(start.network(), {marginals_.data(), start.n_blocks(), stride_}),
        drift_(stride_),
        tied_(ties != Ties::none) {
    for (const auto& column : start.network().columns()) {
      columns_.push_back(column->factors(start, score.degree_corrected(), stride_, control));
    }
    link_ends();
    lean_towards_start();
    choose_plain_edges();
  }

  WeakBlocks run(double to_beat) {
    double change = 1;
    for (int sweep = 0; sweep < most_sweeps && change > converged; sweep += 2) {
      control_.report(1.0 * sweep / most_sweeps);
      // Only the sweep after a change of parameters shows whether they have come to rest.
      attributes_.learn();
      change = pass<Task::update>();
      if (tied_ && sweep >= trial_sweeps / 2 && change > near_enough) kept_ = 0.5;
      if (sweep == trial_sweeps && log_odds() < to_beat) break;
      // Columns that are idle are looked at again once the blocks have taken shape.
      count_edges(uses_columns_ || sweep == trial_sweeps / 3);
      // While the beliefs still move, one step keeps up with them.
      factors_.learn(expected_, change > converged ? 1 : steps_to_converge);
      // Degrees may inform the labels only once beliefs have settled, as a rough start can follow
      // them by accident.
      const bool settled = sweep >= trial_sweeps / 3 || change <= converged;
      if (settled && factors_.take_up_hint(expected_)) change = 1;
    }
    WeakBlocks found{{}, expected_.ends, -std::numeric_limits<double>::infinity()};
    if (change < near_enough) found.log_odds = log_odds();
    for (std::size_t at = 0; at < marginals_.size(); ++at) {
      if (at % stride_ < n_blocks_) found.marginals.push_back(marginals_[at]);
    }
    for (std::size_t cell = 0; cell < found.arcs.size(); ++cell) {
      for (const auto& column : columns_)
        found.arcs[cell] *= column->arcs_an_edge(cell / n_blocks_, cell % n_blocks_);
    }
    return found;
  }

 private:
  enum class Task { update, count, evaluate };
  static constexpr std::size_t lanes = sizeof(Pack) / sizeof(float);

  SBMKIT_INLINE std::size_t stride() const {
    return fixed_packs > 0 ? fixed_packs * lanes : stride_;
  }
  SBMKIT_INLINE static Pack at(const float* first) { return load_pack<Pack>(first); }
  SBMKIT_INLINE float sum(const float* row) const {
    Pack total = at(row);
    for (std::size_t first = lanes; first < stride(); first += lanes) total += at(row + first);
    float lanes_sum = 0;
    for (std::size_t lane = 0; lane < lanes; lane += 2) lanes_sum += total[lane] + total[lane + 1];
    return lanes_sum;
  }
  // out = the rows of the matrix, summed with these weights
  SBMKIT_INLINE void mix(const float* matrix, const float* weights, float* out) const {
    const std::size_t rows = fixed_packs > 0 ? stride() : n_blocks_ + n_blocks_ % 2;
    for (std::size_t first = 0; first < stride(); first += lanes) {
      Pack even{};
      Pack odd{};
      for (std::size_t row = 0; row < rows; row += 2) {
        even += weights[row] * at(matrix + row * stride() + first);
        odd += weights[row + 1] * at(matrix + (row + 1) * stride() + first);
      }
      store_pack(out + first, even + odd);
    }
  }

  void link_ends() {
    std::vector<Count> next(graph_.offsets.begin(), graph_.offsets.end());
    Node largest_degree = 0;
    for (Node node = 0; node < graph_.n_nodes(); ++node) {
      if (node % 4096 == 0) control_.check();
      largest_degree = std::max(largest_degree, graph_.degree(node));
      for (Count end = graph_.offsets[node]; end < graph_.offsets[node + 1]; ++end) {
        twins_[end] = next[graph_.neighbours[end]]++;
      }
    }
    incoming_.resize(largest_degree * stride_);
  }

  // Each edge adds its probability at the start to a running sum, and is plain when that passes 1.
  void choose_plain_edges() {
    const MeanField& odds = factors_.odds();
    const Partition& blocks = start_.partition();
    double owed = 0.5;
    for (Node node = 0; node < graph_.n_nodes(); ++node) {
      if (node % 4096 == 0) control_.check();
      for (Count end = graph_.offsets[node]; end < graph_.offsets[node + 1]; ++end) {
        const Node other = graph_.neighbours[end];
        if (other > node) break;
        owed += odds.probability(odds.class_of(node), odds.class_of(other), blocks[node],
                                 blocks[other]);
        if (owed < 1) continue;
        owed -= 1;
        plain_[end] = plain_[twins_[end]] = 1;
      }
    }
  }

  // The start was fitted to the same edges, so it gets only 3/4 of each first marginal.
  void lean_towards_start() {
    for (Node node = 0; node < graph_.n_nodes(); ++node) {
      const BlockId own = start_.partition()[node];
      float* marginal = &marginals_[node * stride_];
      for (BlockId r = 0; r < start_.n_blocks(); ++r) {
        if (start_.side(r) == start_.side(own))
          marginal[r] = 0.25F / start_.occupied(start_.side(r));
      }
      marginal[own] += 0.75F;
      for (Count end = graph_.offsets[node]; end < graph_.offsets[node + 1]; ++end) {
        std::copy_n(marginal, stride_, &messages_[twins_[end] * stride_]);
      }
    }
    expected_.by_degree.resize(factors_.degrees.size() * n_blocks_);
    for (BlockId r = 0; r < start_.n_blocks(); ++r) {
      for (BlockId s = 0; s < start_.n_blocks(); ++s) {
        expected_.ends.push_back((r == s ? 2.0 : 1.0) * start_.edges(r, s));
      }
    }
    const Members of_start =
        factors_.odds().members(n_blocks_, [&](Node node) { return start_.partition()[node]; });
    sum_members(true);
    factors_.learn({of_start, expected_.by_degree, expected_.ends}, steps_to_converge);
  }

  // Only learning needs more than the sums of the classes.
  void sum_members(bool for_learning) {
    Members& members = expected_.members = {factors_.odds().n_classes(), n_blocks_};
    std::fill(expected_.by_degree.begin(), expected_.by_degree.end(), 0);
    for (Node node = 0; node < graph_.n_nodes(); ++node) {
      const std::size_t row = factors_.odds().class_of(node) * n_blocks_;
      const double weight = factors_.odds().weight(node);
      const float* marginal = &marginals_[node * stride_];
      for (std::size_t r = 0; r < n_blocks_; ++r) {
        members.sums[row + r] += weight * marginal[r];
        if (!for_learning || marginal[r] < 1e-6F) continue;
        expected_.by_degree[factors_.place(node) * n_blocks_ + r] += marginal[r];
        double* selves = &members.selves[(row + r) * n_blocks_];
        for (std::size_t s = 0; s < n_blocks_; ++s)
          selves[s] += weight * weight * marginal[r] * marginal[s];
      }
    }
    if (!for_learning || !factors_.odds().has_listed()) return;
    const std::size_t width = members.sums.size();
    members.listed.assign(width * width, 0);
    factors_.odds().for_listed(
        marginals_.data(), stride_, [&](Node node, std::size_t far, const float* sums) {
          for (std::size_t r = 0; r < n_blocks_; ++r) {
            const std::size_t row = factors_.odds().class_of(node) * n_blocks_ + r;
            double* pairs = &members.listed[row * width + far * n_blocks_];
            for (std::size_t s = 0; s < n_blocks_; ++s)
              pairs[s] += marginals_[node * stride_ + r] * sums[s];
          }
        });
  }

  void count_edges(bool with_columns) {
    counts_columns_ = with_columns && !columns_.empty();
    pass<Task::count>();
    if (!counts_columns_) return;
    for (const auto& column : columns_) column->learn();
  }

  double log_odds() {
    if (!columns_.empty() && !counts_columns_) count_edges(true);
    double total = pass<Task::evaluate>() + factors_.offset() + attributes_.offset();
    for (const auto& column : columns_) total += column->offset();
    return total;
  }

  // Returns the mean change of the marginals, or the Bethe estimate of the log partition function.
  template <Task task>
  double pass() {
    uses_columns_ = std::any_of(columns_.begin(), columns_.end(),
                                [](const auto& column) { return !column->idle(); });
    factors_.renew_field(expected_.members, marginals_);
    if constexpr (task != Task::evaluate) attributes_.renew(true);
    std::fill(drift_.begin(), drift_.end(), 0);
    if constexpr (task == Task::count) {
      ends_.assign(stride_ * stride_, 0);
      recent_ends_.assign(2 * stride_ * stride_, 0);
    }
    double total = 0;
    constexpr Node piece = 256;
    for (Node first = 0; first < graph_.n_nodes();
         first += std::min(piece, graph_.n_nodes() - first)) {
      control_.check();
      total += vectorised([&]() SBMKIT_LAMBDA {
        double part = 0;
        for (Node node = first; node - first < piece && node < graph_.n_nodes(); ++node) {
          part += task == Task::evaluate ? log_partition(node) : update<task == Task::count>(node);
        }
        return part;
      });
      if constexpr (task == Task::count) carry_ends();
    }
    if constexpr (task == Task::evaluate) return total;
    sum_members(task == Task::count);
    if constexpr (task == Task::count) symmetrise();
    return total / graph_.n_nodes() / 2;
  }

  // Of an edge's columns and its rate, with a row for each block of its far end.
  SBMKIT_INLINE float* matrix_of(Count end) {
    const std::size_t size = n_blocks_ * stride();
    const float share = plain_[end] != 0 ? 0 : 1;
    for (std::size_t cell = 0; cell < size; ++cell)
      matrix_[cell] = share * factors_.log_rates[cell];
    for (const auto& column : columns_) column->add_log_factors(end, matrix_.data());
    for (std::size_t cell = 0; cell < size; cell += sizeof(Floats) / sizeof(float)) {
      store_pack(&matrix_[cell], bounded_exp(load_pack<Floats>(&matrix_[cell])));
    }
    return matrix_.data();
  }

  // Leaves the product of the edges' factors as `belief_` times 2 to the `twos_`, each factor in
  // `incoming_`, and the sum of the plain neighbours' marginals in `around_`.
  SBMKIT_INLINE void gather(Node node) {
    std::fill_n(around_.data(), stride(), 0);
    any_plain_ = false;
    const Count first = graph_.offsets[node];
    const Node degree = graph_.degree(node);
    for (Node edge = 0; edge < degree; ++edge) {
      const Count end = first + edge;
      __builtin_prefetch(&messages_[twins_[end + lookahead] * stride()], 1);
      float* factor = &incoming_[edge * stride()];
      if (uses_columns_) {
        mix(matrix_of(end), &messages_[end * stride()], factor);
      } else if (plain_[end] != 0) {
        std::fill_n(factor, stride(), 1);
      } else {
        mix(factors_.rates.data(), &messages_[end * stride()], factor);
      }
      if (plain_[end] == 0) continue;
      any_plain_ = true;
      const float* marginal = &marginals_[graph_.neighbours[end] * stride()];
      for (std::size_t r = 0; r < stride(); r += lanes) {
        store_pack(&around_[r], at(&around_[r]) + at(marginal + r));
      }
    }
    // Factors lie between 1e-7 and 1e7, so the product of four fits a float.
    using Bits = decltype(Pack{} > Pack{});
    for (std::size_t r = 0; r < stride(); r += lanes) {
      Pack product = Pack{} + 1;
      Bits twos{};
      for (Node edge = 0; edge < degree; ++edge) {
        product *= at(&incoming_[edge * stride() + r]);
        if (edge % 4 != 3 && edge + 1 < degree) continue;
        const auto bits = reinterpret_cast<Bits>(product);
        twos += (bits >> 23) - 127;
        product = reinterpret_cast<Pack>((bits & 0x007FFFFF) | 0x3F800000);
      }
      store_pack(&belief_[r], product);
      store_pack(&twos_[r], twos);
    }
  }

  // Leaves the node's marginal in `belief_`, and the mean field on it in `field_`. Returns the
  // largest log weight, and the sum of the weights over that.
  SBMKIT_INLINE std::pair<double, double> believe(Node node) {
    gather(node);
    const std::size_t kind = 2 * factors_.place(node) + start_.network().side(node);
    const double* log_priors = &factors_.log_priors[kind * stride()];
    const double* field = &factors_.field[factors_.odds().class_of(node) * stride()];
    const double weight = factors_.odds().weight(node);
    const double degree = factors_.odds().pull(node);
    mix(factors_.crowding.data(), drift_.data(), cavity_.data());
    mix(&factors_.own_field[factors_.odds().class_of(node) * stride() * stride()],
        &marginals_[node * stride()], own_.data());
    if (any_plain_) mix(factors_.log_rates.data(), around_.data(), matrix_.data());
    double top = -std::numeric_limits<double>::infinity();
    for (std::size_t r = 0; r < n_blocks_; ++r) {
      field_[r] = weight * (field[r] - weight * own_[r]) - degree * cavity_[r] +
                  (any_plain_ ? matrix_[r] : 0);
      if (!factors_.listed_field.empty()) field_[r] += factors_.listed_field[node * stride() + r];
      logs_[r] = field_[r] + log_priors[r] + twos_[r] * 0.6931471805599453;
      if (!attributes_.empty()) logs_[r] += attributes_.values()[node * stride() + r];
      top = std::max(top, logs_[r]);
    }
    for (std::size_t r = 0; r < stride(); ++r) {
      // The floor keeps clear of subnormal floats, which are slow.
      belief_[r] *=
          r < n_blocks_ ? std::exp(static_cast<float>(std::max(logs_[r] - top, -40.0))) : 0;
    }
    const float total = sum(belief_.data());
    for (std::size_t r = 0; r < stride(); r += lanes)
      store_pack(&belief_[r], at(&belief_[r]) / total);
    return {top, total};
  }

  // Leaves the marginal without an edge in `cavity_`, times the number that it returns.
  SBMKIT_INLINE float leave_out(Node edge) {
    for (std::size_t r = 0; r < stride(); r += lanes) {
      store_pack(&cavity_[r], at(&belief_[r]) / at(&incoming_[edge * stride() + r]));
    }
    return sum(cavity_.data());
  }

  // Each edge and each mean field counts at both of its ends, so half of each is taken off.
  SBMKIT_INLINE double log_partition(Node node) {
    const auto [top, total] = believe(node);
    RisingProduct product;
    product.times(total * total, 1);
    for (Node edge = 0; edge < graph_.degree(node); ++edge) product.times(leave_out(edge), 1);
    double of_field = 0;
    for (std::size_t r = 0; r < n_blocks_; ++r) of_field += belief_[r] * field_[r];
    return top + (product.log() - of_field) / 2;
  }

  // Returns how far the node's marginal moved.
  template <bool counting>
  SBMKIT_INLINE double update(Node node) {
    believe(node);
    const Count first = graph_.offsets[node];
    for (Node edge = 0; edge < graph_.degree(node); ++edge) {
      const Count end = first + edge;
      const float scale = 1 / leave_out(edge);
      if (counting && graph_.neighbours[end] < node) count(end);
      for (std::size_t r = 0; r < stride(); r += lanes) {
        float* message = &messages_[twins_[end] * stride() + r];
        const Pack fresh = at(&cavity_[r]) * scale + 1e-12F;
        store_pack(message, kept_ > 0 ? fresh + (at(message) - fresh) * kept_ : fresh);
      }
    }
    float* marginal = &marginals_[node * stride()];
    const auto degree = static_cast<float>(factors_.odds().pull(node));
    float change = 0;
    for (std::size_t r = 0; r < stride(); ++r) {
      const float step = belief_[r] - std::exchange(marginal[r], belief_[r]);
      drift_[r] += degree * step;
      change += std::abs(step);
    }
    return change;
  }

  // Adds an edge's joint distribution of blocks. Without columns, `carry_ends` adds the rates.
  SBMKIT_INLINE void count(Count end) {
    const float* message = &messages_[end * stride()];
    if (counts_columns_) {
      float* joint = matrix_of(end);
      float* sums = &recent_ends_[stride() * stride()];
      for (std::size_t s = 0; s < n_blocks_; ++s) {
        for (std::size_t r = 0; r < stride(); r += lanes) {
          const std::size_t cell = s * stride() + r;
          store_pack(joint + cell, at(joint + cell) * message[s] * at(&cavity_[r]));
          store_pack(sums + cell, at(sums + cell) + at(joint + cell));
        }
      }
      for (const auto& column : columns_) column->count(end, joint);
      return;
    }
    const bool plain = plain_[end] != 0;
    const float* far = plain ? &marginals_[graph_.neighbours[end] * stride()] : message;
    float* sums = &recent_ends_[plain ? stride() * stride() : 0];
    for (std::size_t s = 0; s < (fixed_packs > 0 ? stride() : n_blocks_); ++s) {
      for (std::size_t r = 0; r < stride(); r += lanes) {
        store_pack(sums + s * stride() + r, at(sums + s * stride() + r) + far[s] * at(&cavity_[r]));
      }
    }
  }

  // Floats would lose small terms in a long sum.
  void carry_ends() {
    const std::size_t cells = stride_ * stride_;
    for (std::size_t cell = 0; cell < cells; ++cell) {
      ends_[cell] += std::exchange(recent_ends_[cell], 0) * factors_.rates[cell] +
                     std::exchange(recent_ends_[cells + cell], 0);
    }
  }

  // Each edge was counted from one end.
  void symmetrise() {
    for (std::size_t r = 0; r < n_blocks_; ++r) {
      for (std::size_t s = 0; s < n_blocks_; ++s) {
        expected_.ends[r * n_blocks_ + s] = ends_[r * stride_ + s] + ends_[s * stride_ + r];
      }
    }
  }

  const BlockCounts& start_;
  const Adjacency& graph_;
  Control& control_;
  std::size_t n_blocks_;
  std::size_t stride_;
  BlockFactors factors_;
  std::vector<std::unique_ptr<EdgeFactors>> columns_;
  bool uses_columns_ = false;  // in this pass
  bool counts_columns_ = false;
  Expected expected_;
  std::vector<Count> twins_;         // for each end of an edge, the place of its other end
  std::vector<std::uint8_t> plain_;  // for each end
  Buffer<float> messages_;           // into each end's node
  std::vector<float> marginals_;
  AttributeFields attributes_;
  std::vector<float> drift_;  // the degree that each block has gained since the field was renewed
  std::vector<double> ends_;
  std::vector<float> recent_ends_;
  // Scratch space for one node.
  std::vector<float> belief_ = std::vector<float>(stride_);
  std::vector<float> around_ = belief_;
  std::vector<float> cavity_ = belief_;
  std::vector<float> own_ = belief_;
  std::vector<float> matrix_ =
      std::vector<float>(stride_ * stride_ + sizeof(Floats) / sizeof(float));
  std::vector<float> incoming_;
  std::vector<std::int32_t> twos_ = std::vector<std::int32_t>(stride_);
  std::vector<double> field_ = std::vector<double>(stride_);
  std::vector<double> logs_ = field_;
  bool any_plain_ = false;
  // Damping: the share of its old value that a message keeps. Without it, many similar blocks trade
  // nodes for ever.
  float kept_ = 0;
  bool tied_;
};

}  // namespace

bool can_propagate(const Network& network) {
  if (network.stack() != nullptr) return network.attributes().empty();
  return network.relations().size() == 1 &&
         std::all_of(network.columns().begin(), network.columns().end(),
                     [](const auto& column) { return column->has_edge_factors(); });
}

WeakBlocks propagate_weak_blocks(const Network& network, const Score& score, Ties ties,
                                 const Partition& start, double to_beat, Control& control) {
  if (network.graph->n_edges() == 0) throw std::invalid_argument("the graph has no edges");
  if (!can_propagate(network)) throw std::invalid_argument("the network has no edge factors");
  Partition blocks = start;
  const BlockId n_blocks = renumber(blocks);
  require_memory((4.0 * n_blocks + 40) * static_cast<double>(network.graph->neighbours.size()),
                 "belief propagation on this graph");
  const BlockCounts counts(network, std::move(blocks), n_blocks, control);
  if (network.stack() != nullptr) return propagate_in_stack(counts, to_beat, control);
  if (n_blocks <= 2) return Propagation<TwoFloats, 1>(counts, score, ties, control).run(to_beat);
  if (n_blocks <= 4) return Propagation<FourFloats, 1>(counts, score, ties, control).run(to_beat);
  if (n_blocks <= 8) return Propagation<Floats, 1>(counts, score, ties, control).run(to_beat);
  return Propagation<Floats, 0>(counts, score, ties, control).run(to_beat);
}

}  // namespace sbmkit::blockmodel
