// Edges show at a nonrespondent only if they have an arc towards it. The other terms take the
// chance of that to be one number for the whole network. But where edges between two blocks go
// mostly one way, a nonrespondent shows nearly all of them or nearly none, and would look unlike
// its block.
//
// So each cell has its own chance for each way, from the edges between its respondents. This term
// is the log likelihood with those chances over that with the one number, given each cell's number
// of edges. Between two estimates the chances are held.
#include <algorithm>
#include <cmath>
#include <utility>

#include "../log_gamma.hpp"
#include "../split_pairs.hpp"
#include "../terms.hpp"
#include "support/platform.hpp"

namespace sbmkit::blockmodel {
namespace {

// A cell's chance starts from the network's, which counts as so many edges.
constexpr double prior_edges = 4;

// The edge ends from one group to another.
struct Ways {
  double of_respondents = 0;
  /// Of those, the ones seen both ways, and their arcs.
  double seen_twice = 0;
  double out = 0;
  double in = 0;
  double to_silent = 0;
  double at_silent = 0;

  double all() const { return of_respondents + to_silent + at_silent; }
  void add(const Ways& other) {
    *this = {of_respondents + other.of_respondents,
             seen_twice + other.seen_twice,
             out + other.out,
             in + other.in,
             to_silent + other.to_silent,
             at_silent + other.at_silent};
  }
};

struct Row {
  std::vector<std::pair<BlockId, Ways>> cells;
  std::array<double, 2> nodes{};  ///< respondents, and nonrespondents
  /// The nonrespondents' propensity over the respondents', with the one chance.
  double silent = 0;
  /// By how much the cells' own chances would raise a nonrespondent's degree.
  double shown = 1;
};

class LoneArcs final : public Term {
 public:
  LoneArcs(const Unobserved& mask, bool degree_corrected)
      : mask_(mask), degree_corrected_(degree_corrected) {}

  double learn(const BlockCounts& counts) override {
    const std::vector<std::vector<Node>> members = counts.members();
    rows_.resize(counts.n_blocks());
    places_.resize(counts.n_blocks());
    std::vector<Cell> places;
    for (BlockId block = 0; block < counts.n_blocks(); ++block) {
      count(
          counts, members[block], [&](Node node) { return counts.partition()[node]; },
          rows_[block]);
      places.clear();
      for (const auto& [other, ways] : rows_[block].cells)
        places.push_back({other, static_cast<std::int32_t>(places.size() + 1)});
      places_[block].assign(places, counts.n_blocks());
    }
    double total = 0;
    per_end_.clear();
    for (const Row& row : rows_) {
      double before = 0.5;
      double after = 0.5;
      for (const auto& [other, ways] : row.cells) {
        const Row& far = rows_[other];
        total += of_cell(ways, row, far) / 2;
        before += ways.of_respondents * (1 + far.silent);
        after += ways.of_respondents * (1 + far.silent * factor(ways.out, ways, far));
      }
      per_end_.push_back(std::log(before / after));
    }
    learnt_ = total;
    homes_ = counts.partition();
    return total;
  }

  double value(const BlockCounts& counts) const override {
    return learnt_ + held(counts.graph(), counts.partition()) - held(counts.graph(), homes_);
  }

  void weigh(const Placement& placement, double* weights) const override {
    const BlockCounts& counts = placement.counts;
    for (int index = 0; index < placement.n_candidates; ++index) {
      const BlockId block = placement.candidates[index];
      weights[index] += of_node(counts.graph(), placement.node, block) +
                        of_arcs(counts.graph(), counts.partition(), placement.node, block);
    }
  }

  double separation(const BlockCounts& counts, const Division& division) const override {
    // Two numbers past the blocks stand for the groups.
    const BlockId first = counts.n_blocks();
    thread_local auto& parts = platform::new_for_thread<std::array<Row, 2>>();
    thread_local auto& both = platform::new_for_thread<Row>();
    if (division.is_split()) {
      const Halves& part_of = parts_by_node(counts, division);
      const auto name = [&](Node node) {
        const BlockId block = counts.partition()[node];
        return block == division.first_block ? first + part_of[node] : block;
      };
      std::array<std::vector<Node>, 2> nodes;
      for (const Node node : *division.nodes) nodes[part_of[node]].push_back(node);
      for (int part = 0; part < 2; ++part) count(counts, nodes[part], name, parts[part]);
    } else {
      parts = {rows_[division.first_block], rows_[division.second_block]};
      for (Row& part : parts) {
        for (auto& [other, ways] : part.cells) {
          other = other == division.first_block    ? first
                  : other == division.second_block ? first + 1
                                                   : other;
        }
      }
    }
    both.nodes = {parts[0].nodes[0] + parts[1].nodes[0], parts[0].nodes[1] + parts[1].nodes[1]};
    fill(both, first + 2, [&](auto add) {
      for (const Row& part : parts) {
        for (const auto& [other, ways] : part.cells) add(std::min(other, first), ways);
      }
    });
    const auto of_row = [&](const Row& row, const Row* groups) {
      double total = 0;
      for (const auto& [other, ways] : row.cells) {
        total += other < first ? of_cell(ways, row, rows_[other])
                               : of_cell(ways, row, groups[other - first]) / 2;
      }
      return total;
    };
    return of_row(parts[0], parts.data()) + of_row(parts[1], parts.data()) - of_row(both, &both);
  }

  void linearise(const BlockCounts&, BlockId, LinearTerms&) const override {}

  // A nonrespondent has more edges than it shows, where few of its block's have an arc inwards.
  void scale_propensities(const BlockCounts& counts,
                          std::vector<double>& propensities) const override {
    for (Node node = 0; degree_corrected_ && node < counts.n_nodes(); ++node) {
      if (mask_.is_silent(node)) propensities[node] /= rows_[counts.partition()[node]].shown;
    }
  }

 private:
  // `source(add)` calls `add(block, ways)` for all that the row has.
  template <class Source>
  void fill(Row& row, BlockId n_names, Source source) const {
    thread_local auto& places = platform::new_for_thread<std::vector<std::uint32_t>>();
    places.resize(n_names, 0);
    row.cells.clear();
    source([&](BlockId other, const Ways& ways) {
      if (places[other] == 0) {
        row.cells.emplace_back(other, Ways());
        places[other] = row.cells.size();
      }
      row.cells[places[other] - 1].second.add(ways);
    });
    double ends = 0.5;
    double shown = 0.5;
    double at_silent = 0;
    for (const auto& [other, ways] : row.cells) {
      places[other] = 0;
      ends += ways.of_respondents;
      shown += ways.of_respondents * lean(ways.in, ways);
      at_silent += ways.at_silent;
    }
    row.shown = shown / ends;
    row.silent = degree_corrected_ ? at_silent / ends
                                   : mask_.one_way() * row.nodes[1] / (row.nodes[0] + 0.5);
  }

  template <class Name>
  void count(const BlockCounts& counts, const std::vector<Node>& nodes, Name name, Row& row) const {
    const Adjacency& graph = counts.graph();
    row.nodes = {};
    for (const Node node : nodes) ++row.nodes[mask_.is_silent(node) ? 1 : 0];
    fill(row, counts.n_blocks() + 2, [&](auto add) {
      // For each of `Unobserved::Seen`.
      constexpr std::array<Ways, 6> one{{{1, 1, 1, 0, 0, 0},
                                         {1, 1, 0, 1, 0, 0},
                                         {1, 1, 1, 1, 0, 0},
                                         {1, 0, 0, 0, 0, 0},
                                         {0, 0, 0, 0, 1, 0},
                                         {0, 0, 0, 0, 0, 1}}};
      for (const Node node : nodes) {
        for (Count end = graph.offsets[node]; end < graph.offsets[node + 1]; ++end)
          add(name(graph.neighbours[end]), one[static_cast<std::size_t>(mask_.seen_at(end))]);
      }
    });
  }

  // A cell's chance of an arc, over the network's.
  double lean(double arcs, const Ways& ways) const {
    return (arcs / mask_.one_way() + prior_edges) / (ways.seen_twice + prior_edges);
  }
  // With degree correction, nonrespondents' propensities take up what all their cells share.
  double factor(double arcs, const Ways& ways, const Row& target) const {
    return lean(arcs, ways) / (degree_corrected_ ? target.shown : 1);
  }

  // A cell has three parts: between respondents, and with the nonrespondents of either block.
  double of_cell(const Ways& ways, const Row& own, const Row& far) const {
    using Parts = std::array<double, 3>;
    const double others = far.nodes[0] - (&own == &far ? 1 : 0);
    const Parts pairs{own.nodes[0] * others, own.nodes[0] * far.nodes[1],
                      own.nodes[1] * far.nodes[0]};
    const Parts edges{ways.of_respondents, ways.to_silent, ways.at_silent};
    const Parts factors{1, factor(ways.out, ways, far), factor(ways.in, ways, own)};
    // Without degree correction, the other terms count a pair that was seen one way in part.
    const double part = degree_corrected_ ? 1 : mask_.one_way();
    const Parts counted{pairs[0], part * pairs[1], part * pairs[2]};
    const Parts masses = degree_corrected_ ? Parts{1, far.silent, own.silent} : counted;
    const double before = masses[0] + masses[1] + masses[2];
    const double after = masses[0] + masses[1] * factors[1] + masses[2] * factors[2];
    // What the absent pairs add to the log likelihood of a Poisson count of this mean.
    const auto of_absences = [&](double mean, double present, double all) {
      const double chance = std::min(mean / all, 1 - 1 / (pairs[0] + pairs[1] + pairs[2] + 2));
      return (all - present) * std::log(1 - chance) + all * chance;
    };
    double total = 0;
    for (std::size_t at = 0; at < pairs.size(); ++at) {
      if (pairs[at] == 0) continue;
      const double mean = ways.all() * masses[at] / before;
      const double change = factors[at] * before / after;
      total += edges[at] * std::log(change) + of_absences(mean * change, edges[at], pairs[at]) -
               of_absences(mean, edges[at], counted[at]);
    }
    return total;
  }

  // What a node loses in a block by the change in the edges that it expects.
  double of_node(const Adjacency& graph, Node node, BlockId block) const {
    if (!mask_.is_silent(node)) return graph.degree(node) * per_end_[block];
    if (degree_corrected_) return 0;
    const Row& row = rows_[block];
    double ends = 0;
    for (const auto& [other, ways] : row.cells) ends += ways.of_respondents;
    return (1 - row.shown) * mask_.one_way() * ends / (row.nodes[0] + 0.5);
  }

  // Of a node's edges that have a nonrespondent.
  double of_arcs(const Adjacency& graph, const Partition& blocks, Node node, BlockId block) const {
    const bool silent = mask_.is_silent(node);
    RisingProduct product;
    for (const Node other : graph.row(node)) {
      if (!silent && !mask_.is_silent(other)) continue;
      const auto [from, to] =
          silent ? std::pair(blocks[other], block) : std::pair(block, blocks[other]);
      const std::int32_t place = places_[from][to];
      const Ways ways = place == 0 ? Ways() : rows_[from].cells[place - 1].second;
      product.times(factor(ways.out, ways, rows_[to]), 1);
    }
    return product.log();
  }

  double held(const Adjacency& graph, const Partition& blocks) const {
    double total = 0;
    for (Node node = 0; node < graph.n_nodes(); ++node)
      total += of_node(graph, node, blocks[node]) + of_arcs(graph, blocks, node, blocks[node]) / 2;
    return total;
  }

  const Unobserved& mask_;
  bool degree_corrected_;
  std::vector<Row> rows_;
  /// For each block and each other, 1 more than the cell's place in the row.
  std::vector<SparseRow> places_;
  /// What each edge end of a respondent adds in each block.
  std::vector<double> per_end_;
  Partition homes_;
  double learnt_ = 0;
};

}  // namespace

std::unique_ptr<Term> lone_arc_likelihood(const Unobserved& mask, bool degree_corrected) {
  return std::make_unique<LoneArcs>(mask, degree_corrected);
}

}  // namespace sbmkit::blockmodel
