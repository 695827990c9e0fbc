#include "messages.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>
#include <utility>

#include "sbmkit/support/packs.hpp"

namespace sbmkit::belief {

// How many ends ahead a message's destination is fetched into the cache.
constexpr std::ptrdiff_t lookahead = 32;

// One visit to every node. With `fixed_blocks` above 0, the loops over blocks unroll.
template <int fixed_blocks>
class Messages::Pass {
 public:
  explicit Pass(Messages& messages)
      : m_(messages), factors_(static_cast<std::size_t>(m_.largest_degree_) * blocks()) {}

  SBMKIT_INLINE double update_all(double damping, bool counting) {
    double change = 0;
    Scratch scratch(blocks());
    for_each_node([&](Node node) SBMKIT_LAMBDA {
      combine(node, scratch);
      if (counting) count_edges(node, scratch);
      send(node, scratch, damping);
      double* marginal = &m_.marginals_[node * blocks()];
      for (std::size_t r = 0; r < blocks(); ++r) {
        const double step = scratch.belief[r] - marginal[r];
        change += std::abs(step);
        m_.totals_[r] += step;
        marginal[r] = scratch.belief[r];
      }
    });
    return change / (2.0 * m_.graph_.n_nodes());
  }

  // Node terms, less half of each edge's term and of each mean-field term, as both count twice.
  SBMKIT_INLINE double log_evidence() {
    double total = static_cast<double>(m_.graph_.n_edges()) * m_.log_edge_scale_;
    Scratch scratch(blocks());
    for_each_node([&](Node node) SBMKIT_LAMBDA {
      const Norm norm = combine(node, scratch);
      total += norm.log_scale + std::log(norm.sum);
      for (std::size_t r = 0; r < blocks(); ++r) total -= scratch.belief[r] * scratch.field[r] / 2;
      const std::size_t degree = m_.graph_.degree(node);
      double cavities = 1;
      for (std::size_t end = 0; end < degree; ++end) {
        double cavity = 0;
        for (std::size_t r = 0; r < blocks(); ++r) {
          cavity += scratch.belief[r] / factors_[end * blocks() + r];
        }
        cavities *= cavity;
        if (cavities > 1e200) total += std::log(std::exchange(cavities, 1)) / 2;
      }
      total += std::log(cavities) / 2;
    });
    return total;
  }

 private:
  using Vector =
      std::conditional_t<fixed_blocks == 0, std::vector<double>, std::array<double, fixed_blocks>>;
  struct Scratch {
    explicit Scratch([[maybe_unused]] std::size_t count) {
      if constexpr (fixed_blocks == 0) belief = field = logs = around = work = Vector(count);
    }
    Vector belief{}, field{}, logs{}, around{}, work{};
  };
  struct Norm {
    double log_scale;
    double sum;
  };

  SBMKIT_INLINE std::size_t blocks() const {
    return fixed_blocks == 0 ? m_.n_blocks_ : fixed_blocks;
  }

  template <class Visit>
  SBMKIT_INLINE void for_each_node(Visit visit) {
    Count since_check = 0;
    for (Node node = 0; node < m_.graph_.n_nodes(); ++node) {
      visit(node);
      since_check += (m_.graph_.degree(node) + 1) * blocks() * blocks();
      if (since_check < 1'000'000) continue;
      since_check = 0;
      m_.control_.check();
    }
  }

  // Sums some packs of columns from `first` on, in registers.
  template <std::size_t packs, class Entry, class Weight>
  SBMKIT_INLINE void sum_columns(const Entry* rows, std::size_t count, Weight weight,
                                 std::size_t first, Vector& out) const {
    std::array<Doubles, packs> sums{};
    for (std::size_t row = 0; row < count; ++row) {
      const double times = weight(row);
      const Entry* entry = rows + row * blocks() + first;
      for (Doubles& sum : sums) {
        sum += times * Doubles{entry[0], entry[1], entry[2], entry[3]};
        entry += 4;
      }
    }
    for (std::size_t pack = 0; pack < packs; ++pack) store_pack(&out[first + 4 * pack], sums[pack]);
  }

  // out = the sum of weight(row) * row
  template <class Entry, class Weight>
  SBMKIT_INLINE void sum_rows(const Entry* rows, std::size_t count, Weight weight,
                              Vector& out) const {
    if constexpr (fixed_blocks == 0) {
      // The last columns overlap those before them, so that none is left over.
      const auto in_packs = [&](auto packs) SBMKIT_LAMBDA {
        constexpr std::size_t width = 4 * packs;
        for (std::size_t first = 0; first < blocks(); first += width) {
          sum_columns<packs>(rows, count, weight, std::min(first, blocks() - width), out);
        }
      };
      if (blocks() >= 16) return in_packs(std::integral_constant<std::size_t, 4>{});
      if (blocks() >= 4) return in_packs(std::integral_constant<std::size_t, 1>{});
    }
    for (std::size_t r = 0; r < blocks(); ++r) out[r] = 0;
    for (std::size_t row = 0; row < count; ++row) {
      const double times = weight(row);
      for (std::size_t r = 0; r < blocks(); ++r) out[r] += times * rows[row * blocks() + r];
    }
  }

  // out = matrix * in, for a symmetric matrix
  template <class Real>
  SBMKIT_INLINE void multiply(const double* matrix, const Real* in, Vector& out) const {
    sum_rows(matrix, blocks(), [in](std::size_t row) SBMKIT_LAMBDA { return in[row]; }, out);
  }

  SBMKIT_INLINE void mean_field(Node node, Scratch& scratch) const {
    const double* own = &m_.marginals_[node * blocks()];
    for (std::size_t r = 0; r < blocks(); ++r) {
      scratch.work[r] = m_.totals_[r] - own[r];
      scratch.around[r] = 0;
    }
    multiply(m_.log_absent_.data(), scratch.work.data(), scratch.field);
    if (!m_.splits_factors_) return;
    for (const Node neighbour : m_.graph_.row(node)) {
      const double* marginal = &m_.marginals_[neighbour * blocks()];
      for (std::size_t r = 0; r < blocks(); ++r) scratch.around[r] += marginal[r];
    }
    multiply(m_.taken_back_.data(), scratch.around.data(), scratch.work);
    for (std::size_t r = 0; r < blocks(); ++r) scratch.field[r] -= scratch.work[r];
  }

  // Leaves the node's marginal in `belief`, and each edge's factor in `factors_`.
  SBMKIT_INLINE Norm combine(Node node, Scratch& scratch) {
    mean_field(node, scratch);
    Vector& product = scratch.belief;
    for (std::size_t r = 0; r < blocks(); ++r) {
      product[r] = 1;
      scratch.logs[r] = scratch.field[r] + m_.log_prior_[r];
    }
    const float* incoming = m_.incoming_.data() + m_.graph_.offsets[node] * blocks();
    const Count* reverse = m_.reverse_.data() + m_.graph_.offsets[node];
    const std::size_t degree = m_.graph_.degree(node);
    for (std::size_t end = 0; end < degree; ++end) {
      __builtin_prefetch(m_.incoming_.data() + reverse[end + lookahead] * blocks(), 1);
      multiply(m_.edge_factor_.data(), incoming + end * blocks(), scratch.work);
      for (std::size_t r = 0; r < blocks(); ++r) {
        product[r] *= factors_[end * blocks() + r] = scratch.work[r];
      }
      // No factor is under 1e-20, so eight more cannot take 1e-40 out of range.
      if (end % 8 != 7 || *std::min_element(product.begin(), product.end()) > 1e-40) continue;
      for (std::size_t r = 0; r < blocks(); ++r) {
        scratch.logs[r] += std::log(product[r]);
        product[r] = 1;
      }
    }
    Norm norm{*std::max_element(scratch.logs.begin(), scratch.logs.end()), 0};
    for (std::size_t r = 0; r < blocks(); ++r) {
      norm.sum += product[r] *= std::exp(scratch.logs[r] - norm.log_scale);
    }
    const double scale = 1 / norm.sum;
    for (std::size_t r = 0; r < blocks(); ++r) product[r] *= scale;
    return norm;
  }

  SBMKIT_INLINE void count_edges(Node node, Scratch& scratch) {
    const float* incoming = m_.incoming_.data() + m_.graph_.offsets[node] * blocks();
    const std::size_t degree = m_.graph_.degree(node);
    for (std::size_t r = 0; r < blocks(); ++r) {
      if (scratch.belief[r] < 1e-12) continue;
      const auto inverse = [&](std::size_t end)
                               SBMKIT_LAMBDA { return 1 / factors_[end * blocks() + r]; };
      sum_rows(incoming, degree, inverse, scratch.work);
      for (std::size_t s = 0; s < blocks(); ++s) {
        const std::size_t pair = r * blocks() + s;
        m_.joint_edges_[pair] += scratch.belief[r] * scratch.work[s] * m_.edge_factor_[pair];
        m_.independent_edges_[pair] += scratch.belief[r] * scratch.around[s];
      }
    }
  }

  SBMKIT_INLINE void send(Node node, Scratch& scratch, double damping) {
    const Count* reverse = m_.reverse_.data() + m_.graph_.offsets[node];
    const std::size_t degree = m_.graph_.degree(node);
    for (std::size_t end = 0; end < degree; ++end) {
      double sum = 0;
      for (std::size_t r = 0; r < blocks(); ++r) {
        sum += scratch.work[r] = scratch.belief[r] / factors_[end * blocks() + r];
      }
      float* message = &m_.incoming_[reverse[end] * blocks()];
      const double scale = (1 - damping) / sum;
      for (std::size_t r = 0; r < blocks(); ++r) {
        // The floor keeps messages clear of subnormal floats, which are slow.
        message[r] = static_cast<float>(scratch.work[r] * scale + damping * message[r] + 1e-30);
      }
    }
  }

  Messages& m_;
  Buffer<double> factors_;
};

Messages::Messages(const Adjacency& graph, int n_blocks, Control& control)
    : graph_(graph),
      n_blocks_(n_blocks),
      control_(control),
      mean_degree_(2.0 * static_cast<double>(std::max<Count>(graph.n_edges(), 1)) /
                   graph.n_nodes()) {
  const std::size_t ends = graph.neighbours.size();
  require_memory(
      static_cast<double>(ends) * (8 + 4.0 * n_blocks) + 24.0 * graph.n_nodes() * n_blocks,
      "belief propagation on this graph");
  reverse_.resize(ends + lookahead);
  std::fill(reverse_.end() - lookahead, reverse_.end(), 0);
  std::vector<Count> next(graph.offsets.begin(), graph.offsets.end());
  for (std::size_t end = 0; end < ends; ++end) {
    if (end % (1U << 20U) == 0) control.check();
    reverse_[end] = next[graph.neighbours[end]]++;
  }
  for (Node node = 0; node < graph.n_nodes(); ++node) {
    largest_degree_ = std::max(largest_degree_, graph.degree(node));
  }
  incoming_.resize(ends * n_blocks_);
  marginals_.resize(graph.n_nodes() * n_blocks_);
}

void Messages::start(const Labels& labels, Random& random) {
  totals_.assign(n_blocks_, 0);
  for (Node node = 0; node < graph_.n_nodes(); ++node) {
    if (node % 1024 == 0) control_.check();
    double* marginal = &marginals_[node * n_blocks_];
    double sum = 0;
    for (std::size_t r = 0; r < n_blocks_; ++r) {
      const double lean = labels.empty()      ? random.uniform()
                          : labels[node] == r ? 2.0 * n_blocks_
                                              : 0;
      sum += marginal[r] = std::exp(log_prior_[r]) * (0.5 + lean) + 1e-30;
    }
    for (std::size_t r = 0; r < n_blocks_; ++r) totals_[r] += marginal[r] /= sum;
    for (Count end = graph_.offsets[node]; end < graph_.offsets[node + 1]; ++end) {
      std::copy_n(marginal, n_blocks_, &incoming_[reverse_[end] * n_blocks_]);
    }
  }
}

void Messages::set_parameters(const BeliefParameters& parameters) {
  log_prior_.clear();
  for (const double share : parameters.proportions) log_prior_.push_back(std::log(share));
  const std::vector<double>& chances = parameters.probabilities;
  const double density = std::min(0.999, mean_degree_ / std::max(1, graph_.n_nodes() - 1));
  // In a sparse graph any g will do, and 1 saves a look at the neighbours' marginals.
  splits_factors_ = density * std::cbrt(graph_.n_nodes()) > 0.03 ||
                    *std::max_element(chances.begin(), chances.end()) > 0.05;
  const double g = splits_factors_ ? (std::sqrt(1 - density) - (1 - density)) / density : 1;
  edge_factor_.clear();
  log_absent_.clear();
  taken_back_.clear();
  for (const double p : chances) {
    log_absent_.push_back(std::log1p(-std::min(p, 1 - 1e-9)));
    // Near p = 1 the expansion fails, and a factor without bound would make false fixed points.
    const double on_edge = g * std::log1p(-std::min(p, (1 + density) / 2));
    taken_back_.push_back(log_absent_.back() - on_edge);
    edge_factor_.push_back(std::max(p, 1e-100) * std::exp(-on_edge));
  }
  const double largest = *std::max_element(edge_factor_.begin(), edge_factor_.end());
  log_edge_scale_ = std::log(largest);
  for (double& factor : edge_factor_) factor = std::max(factor / largest, 1e-20);
}

template <class Work>
double Messages::run_pass(Work work) {
  const auto run = [&](auto pass) {
    return vectorised([&]() SBMKIT_LAMBDA { return work(pass); });
  };
  if (n_blocks_ == 2) return run(Pass<2>(*this));
  if (n_blocks_ == 3) return run(Pass<3>(*this));
  if (n_blocks_ == 4) return run(Pass<4>(*this));
  return run(Pass<0>(*this));
}

double Messages::sweep(double damping, bool counting) {
  if (counting) {
    joint_edges_.assign(n_blocks_ * n_blocks_, 0);
    independent_edges_ = joint_edges_;
  }
  return run_pass([&](auto& pass) SBMKIT_LAMBDA { return pass.update_all(damping, counting); });
}

double Messages::log_evidence() {
  Pass<0> pass(*this);
  return vectorised([&]() SBMKIT_LAMBDA { return pass.log_evidence(); });
}

BlockStatistics Messages::expected() const {
  const std::size_t q = n_blocks_;
  BlockStatistics expected{std::vector<double>(q, 0), std::vector<double>(q * q),
                           std::vector<double>(q * q, 0)};
  std::vector<double> with_itself(q * q, 0);
  for (Node node = 0; node < graph_.n_nodes(); ++node) {
    if (node % 1024 == 0) control_.check();
    const double* marginal = &marginals_[node * q];
    for (std::size_t r = 0; r < q; ++r) {
      expected.sizes[r] += marginal[r];
      for (std::size_t s = 0; s <= r; ++s) with_itself[r * q + s] += marginal[r] * marginal[s];
    }
  }
  for (std::size_t r = 0; r < q; ++r) {
    for (std::size_t s = 0; s <= r; ++s) {
      const double joint = (joint_edges_[r * q + s] + joint_edges_[s * q + r]) / 2;
      const double independent =
          (independent_edges_[r * q + s] + independent_edges_[s * q + r]) / 2;
      const double share = taken_back_[r * q + s] / (log_absent_[r * q + s] - 1e-300);
      expected.edges[r * q + s] = expected.edges[s * q + r] = joint;
      expected.pairs[r * q + s] = expected.pairs[s * q + r] = std::max(
          0.0, totals_[r] * totals_[s] - with_itself[r * q + s] + share * (joint - independent));
    }
  }
  return expected;
}

}  // namespace sbmkit::belief
