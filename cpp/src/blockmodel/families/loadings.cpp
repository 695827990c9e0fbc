// The variables of a correlation matrix, as points whose coordinates are their factor loadings. A
// point is x_i = a_i u_r plus standard normal noise, where the length a_i is given and the
// direction u_r of its block is normal with a mean square length of 1. With u_r integrated out, a
// block's likelihood depends on the sums of a_i x_i and of a_i^2.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "sbmkit/blockmodel/column.hpp"

namespace sbmkit::blockmodel {
namespace {

using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Of one node or of several.
struct Moments {
  Vector weighted;     // the sum of a_i x_i
  double squares = 0;  // the sum of a_i^2

  void add(const Moments& other, double times) {
    for (std::size_t at = 0; at < weighted.size(); ++at) weighted[at] += times * other.weighted[at];
    squares += times * other.squares;
  }
  Moments cleared() const { return {Vector(weighted.size(), 0)}; }

  // The log likelihood ratio against points that are noise alone, with `other` added so many times.
  double value_with(const Moments& other, double times) const {
    double length = 0;
    for (std::size_t at = 0; at < weighted.size(); ++at) {
      const double sum = weighted[at] + times * other.weighted[at];
      length += sum * sum;
    }
    const auto dimensions = static_cast<double>(weighted.size());
    const double precision = dimensions + std::max(0.0, squares + times * other.squares);
    return (length / precision - dimensions * std::log(precision / dimensions)) / 2;
  }
  double value() const { return value_with(*this, 0); }
  // What `part` adds to the value, whether or not it is counted here already.
  double gain_from(const Moments& part, bool counted) const {
    return value_with(part, counted ? 0 : 1) - value_with(part, counted ? -1 : 0);
  }
  double separation_from(const Moments& other) const {
    return value() + other.value() - value_with(other, 1);
  }
};

using Rows = std::vector<Moments>;

Rows sums_by_block(const Rows& nodes, const BlockCounts& counts) {
  Rows blocks(counts.n_blocks(), nodes.front().cleared());
  for (Node node = 0; node < counts.n_nodes(); ++node) {
    blocks[counts.partition()[node]].add(nodes[node], 1);
  }
  return blocks;
}

class LoadingRanking final : public Ranking {
 public:
  LoadingRanking(const Rows& nodes, Rows blocks, Partition partition)
      : nodes_(nodes), blocks_(std::move(blocks)), partition_(std::move(partition)) {}

  // Every pair is joined, so the edges' ranking is void. This large bound keeps it from ruling out
  // any block.
  float swing() const override { return 1e6F; }
  void add_node(const BlockCounts& /*counts*/, Node node, const Neighbourhood& /*neighbours*/,
                Ranked* first, Ranked* last) const override {
    add(nodes_[node], partition_[node], first, last);
  }
  void add_block(BlockId block, Ranked* first, Ranked* last) const override {
    add(blocks_[block], block, first, last);
  }

 private:
  void add(const Moments& part, BlockId own, Ranked* first, Ranked* last) const {
    for (; first != last; ++first) {
      first->score +=
          static_cast<float>(blocks_[first->block].gain_from(part, first->block == own));
    }
  }

  const Rows& nodes_;
  Rows blocks_;
  Partition partition_;
};

using Members = std::vector<const Moments*>;

class LoadingCut final : public CutGuide {
 public:
  LoadingCut(const Members& members, const Halves& parts) : members_(members), parts_(parts) {
    sums_.fill(members.front()->cleared());
    for (std::size_t member = 0; member < members.size(); ++member) {
      sums_[parts[member]].add(*members[member], 1);
    }
  }

  void refresh() override {}
  double log_odds_of_second(std::size_t member) const override {
    return sums_[1].gain_from(*members_[member], parts_[member] == 1) -
           sums_[0].gain_from(*members_[member], parts_[member] == 0);
  }
  void flipped(std::size_t member) override {
    sums_[parts_[member]].add(*members_[member], 1);
    sums_[1 - parts_[member]].add(*members_[member], -1);
  }
  double separation() const override { return sums_[0].separation_from(sums_[1]); }

 private:
  const Members& members_;
  const Halves& parts_;
  std::array<Moments, 2> sums_;
};

class BlockLoadings final : public BlockData {
 public:
  explicit BlockLoadings(Members members) : members_(std::move(members)) {}

  std::unique_ptr<CutGuide> guide(const Halves& parts, bool /*vague_priors*/) const override {
    return std::make_unique<LoadingCut>(members_, parts);
  }

  // The members' distances from their common line, along its leading principal axis.
  std::vector<std::vector<float>> axes(Random& random) const override {
    Moments whole = members_.front()->cleared();
    for (const Moments* member : members_) whole.add(*member, 1);
    std::vector<float> axis(members_.size());
    for (float& value : axis) value = static_cast<float>(random.uniform() - 0.5);
    if (whole.squares <= 0) return {axis};
    for (int step = 0; step < power_steps; ++step) {
      Moments direction = whole.cleared();
      for (std::size_t at = 0; at < axis.size(); ++at) direction.add(*members_[at], axis[at]);
      direction.add(whole, -direction.squares / whole.squares);
      const double length = std::sqrt(dot(direction.weighted, direction.weighted)) + 1e-30;
      const double of_line = dot(whole.weighted, direction.weighted) / whole.squares;
      for (std::size_t at = 0; at < axis.size(); ++at) {
        const Moments& member = *members_[at];
        const double distance = dot(member.weighted, direction.weighted) - member.squares * of_line;
        axis[at] = static_cast<float>(distance / length / (member.squares + 1));
      }
    }
    return {axis};
  }

 private:
  static constexpr int power_steps = 6;

  Members members_;
};

class LoadingTerm final : public CountingTerm {
 public:
  LoadingTerm(const Rows& nodes, double log_density) : nodes_(nodes), log_density_(log_density) {}

  void recount(const BlockCounts& counts, Control& /*control*/) override {
    blocks_ = sums_by_block(nodes_, counts);
  }
  void move(const BlockCounts& counts, Node node, BlockId to,
            const Neighbourhood& /*neighbours*/) override {
    blocks_[counts.partition()[node]].add(nodes_[node], -1);
    blocks_[to].add(nodes_[node], 1);
  }
  void merge(const std::vector<BlockId>& names, BlockId n_blocks) override {
    Rows merged(n_blocks, nodes_.front().cleared());
    for (std::size_t block = 0; block < names.size(); ++block) {
      merged[names[block]].add(blocks_[block], 1);
    }
    blocks_ = std::move(merged);
  }
  void add_block() override { blocks_.push_back(nodes_.front().cleared()); }

  double value(const BlockCounts& /*counts*/) const override {
    double total = log_density_;
    for (const Moments& block : blocks_) total += block.value();
    return total;
  }
  void weigh(const Placement& placement, double* weights) const override {
    for (int index = 0; index < placement.n_candidates; ++index) {
      const BlockId block = placement.candidates[index];
      weights[index] += blocks_[block].gain_from(nodes_[placement.node], block == placement.own);
    }
  }
  double separation(const BlockCounts& /*counts*/, const Division& division) const override {
    if (division.is_split()) return 0;
    return blocks_[division.first_block].separation_from(blocks_[division.second_block]);
  }
  // Every pair is joined.
  double rate(const BlockCounts& /*counts*/, BlockId /*r*/, BlockId /*s*/) const override {
    return 1e30;
  }

  std::unique_ptr<Ranking> ranking(const BlockCounts& counts) const override {
    return std::make_unique<LoadingRanking>(nodes_, blocks_, counts.partition());
  }
  std::unique_ptr<BlockData> block_data(const BlockCounts& /*counts*/, const Membership& members,
                                        std::vector<BlockId>& /*scratch*/) const override {
    Members rows;
    for (const Node node : members.nodes) rows.push_back(&nodes_[node]);
    return std::make_unique<BlockLoadings>(std::move(rows));
  }

 private:
  const Rows& nodes_;
  double log_density_;
  Rows blocks_;
};

class LoadingColumn final : public Column {
 public:
  LoadingColumn(const Adjacency& pairs, const Vector& points, const Vector& lengths)
      : pairs_(pairs) {
    if (lengths.empty() || lengths.size() != static_cast<std::size_t>(pairs.n_nodes()) ||
        points.empty() || points.size() % lengths.size() != 0) {
      throw std::invalid_argument("each node needs a length and a row of loadings");
    }
    const double log_two_pi = std::log(8 * std::atan(1.0));
    log_density_ = -(dot(points, points) + static_cast<double>(points.size()) * log_two_pi) / 2;
    if (!std::isfinite(log_density_ * dot(lengths, lengths))) {
      throw std::invalid_argument("the loadings must be finite");
    }
    const auto dimensions = static_cast<std::ptrdiff_t>(points.size() / lengths.size());
    auto row = points.begin();
    for (const double length : lengths) {
      nodes_.push_back({Vector(row, row + dimensions), length * length});
      for (double& value : nodes_.back().weighted) value *= length;
      row += dimensions;
    }
  }

  const Adjacency& pairs() const override { return pairs_; }
  bool implies_pairs() const override { return true; }
  // Each node's unit vector of loadings. The d factors have passed their own test, so d - 1
  // dimensions are marked as far above the noise.
  Embedding embedding() const override {
    const auto dimensions = static_cast<int>(nodes_.front().weighted.size());
    Embedding found;
    found.informative = dimensions > 1 ? std::min(dimensions, Embedding::width) : 0;
    found.growth.assign(Embedding::width, 0);
    std::fill_n(found.growth.begin(), std::min(dimensions - 1, Embedding::width), certain_growth);
    found.coordinates.assign(nodes_.size() * Embedding::width, 0);
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      const Vector& point = nodes_[node].weighted;
      const double length = std::sqrt(dot(point, point) + 1e-30);
      for (int at = 0; at < found.informative; ++at) {
        found.coordinates[node * Embedding::width + at] = static_cast<float>(point[at] / length);
      }
    }
    return found;
  }
  std::unique_ptr<CountingTerm> term(bool /*degree_corrected*/) const override {
    return std::make_unique<LoadingTerm>(nodes_, log_density_);
  }
  bool has_edge_factors() const override { return false; }
  std::unique_ptr<EdgeFactors> factors(const BlockCounts& /*start*/, bool /*degree_corrected*/,
                                       std::size_t /*stride*/,
                                       Control& /*control*/) const override {
    return nullptr;
  }
  std::vector<Signal> signals() const override { return {}; }
  // Rises with the cosine between the blocks' directions, which is their factors' correlation.
  std::function<double(BlockId, BlockId)> flows(const BlockCounts& counts,
                                                Control& /*control*/) const override {
    return [blocks = sums_by_block(nodes_, counts)](BlockId r, BlockId s) {
      const Vector& first = blocks[r].weighted;
      const Vector& second = blocks[s].weighted;
      return std::exp(2 * dot(first, second) /
                      std::sqrt(dot(first, first) * dot(second, second) + 1e-30));
    };
  }

 private:
  static constexpr double certain_growth = 100;

  const Adjacency& pairs_;
  Rows nodes_;
  double log_density_ = 0;
};

}  // namespace

std::shared_ptr<const Column> loading_column(const Adjacency& pairs,
                                             const std::vector<double>& points,
                                             const std::vector<double>& lengths) {
  return std::make_shared<LoadingColumn>(pairs, points, lengths);
}

}  // namespace sbmkit::blockmodel
