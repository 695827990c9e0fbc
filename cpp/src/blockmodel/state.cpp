#include "sbmkit/blockmodel/state.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "sbmkit/blockmodel/attribute.hpp"
#include "sbmkit/blockmodel/column.hpp"
#include "sbmkit/metrics.hpp"
#include "terms.hpp"

namespace sbmkit::blockmodel {
namespace {

double checked(double prior, const char* name) {
  if (prior >= 1e-6 && prior <= 1e6) return prior;
  std::ostringstream message;
  message << name << " must be between 1e-6 and 1e6, not " << prior;
  throw std::invalid_argument(message.str());
}

}  // namespace

State::State(const Network& network, const Score& score, Control& control)
    : counts_(network, sides_of(network), network.n_sides(), control), control_(control) {
  const Adjacency& graph = *network.graph;
  if (graph.n_nodes() == 0) throw std::invalid_argument("the graph has no nodes");
  const Columns& columns = network.columns();
  if (network.stack() != nullptr) {
    add_terms_of_stack(network, score);
  } else if (std::none_of(columns.begin(), columns.end(), std::mem_fn(&Column::implies_pairs))) {
    const Unobserved* mask = network.unobserved();
    if (mask != nullptr && score.kind != Score::Kind::learnt &&
        score.kind != Score::Kind::bayesian) {
      throw std::invalid_argument("this score cannot leave unobserved pairs out");
    }
    if (mask != nullptr && mask->has_lone_arcs()) {
      terms_.push_back(lone_arc_likelihood(*mask, score.degree_corrected()));
    }
    switch (score.kind) {
      case Score::Kind::learnt:
        if (mask == nullptr) terms_.push_back(simple_graph_condition(graph));
        [[fallthrough]];
      case Score::Kind::multigraph:
        if (!network.bipartite()) terms_.push_back(inner_edge_prior());
        terms_.push_back(outer_edge_prior(score.nested));
        if (mask != nullptr) {
          std::vector<const Term*> others;
          others.reserve(terms_.size());
          for (const auto& term : terms_) others.push_back(term.get());
          terms_.push_back(observed_pairs_condition(*mask, std::move(others)));
        }
        for (int side = 0; side < network.n_sides(); ++side) {
          const bool by_cohort = mask != nullptr && mask->n_cohorts() > 1;
          terms_.push_back(uniform_size_prior(network, side));
          terms_.push_back(pairing_likelihood(network, side, !by_cohort));
          if (by_cohort) add_counting(cohort_degree_hint(network, side));
        }
        break;
      case Score::Kind::bayesian:
        checked(score.beta1, "beta1");
        checked(score.beta2, "beta2");
        if (mask == nullptr) {
          terms_.push_back(beta_bernoulli_likelihood(graph, score.beta1, score.beta2));
        } else {
          add_counting(observed_beta_bernoulli_likelihood(network, score.beta1, score.beta2));
        }
        for (int side = 0; side < network.n_sides(); ++side) {
          terms_.push_back(dirichlet_label_prior(network, side, checked(score.alpha, "alpha")));
        }
        break;
      case Score::Kind::likelihood:
        terms_.push_back(profile_likelihood(graph));
    }
  } else if (score.degree_corrected()) {
    terms_.push_back(uniform_size_prior(network, 0));
  } else {
    terms_.push_back(dirichlet_label_prior(network, 0, checked(score.alpha, "alpha")));
  }
  for (const Relation& relation : network.relations()) {
    std::vector<const Term*>& own = of_relations_.emplace_back();
    for (const auto& column : relation.columns) {
      add_counting(column->term(score.degree_corrected()));
      own.push_back(terms_.back().get());
    }
  }
  for (const auto& attribute : network.attributes()) add_counting(attribute->term());
  learn();
}

void State::add_terms_of_stack(const Network& network, const Score& score) {
  const Stack& stack = *network.stack();
  if (score.kind != Score::Kind::learnt) {
    throw std::invalid_argument("this score does not take layers or snapshots");
  }
  add_counting(stack_likelihood(stack));
  if (stack.in_time()) {
    add_counting(persistence_prior(stack));
    transitions_ = terms_.back()->transitions();
    return;
  }
  for (int side = 0; side < network.n_sides(); ++side) {
    terms_.push_back(uniform_size_prior(network, side));
  }
}

void State::add_counting(std::unique_ptr<CountingTerm> term) {
  term->recount(counts_, control_);
  counting_.push_back(term.get());
  terms_.push_back(std::move(term));
}

void State::hold(const Partition& groups) {
  if (groups.empty()) return;
  if (groups.size() != counts_.partition().size()) {
    throw std::invalid_argument("the groups to hold are of another graph");
  }
  held_ = groups;
  assign(counts_.partition());
}

// Each group keeps the block that matches it best, or gets a new one.
void State::gather_held(Partition& partition) const {
  Partition groups;
  Partition blocks;
  for (std::size_t node = 0; node < held_.size(); ++node) {
    if (held_[node] < 0) continue;
    groups.push_back(held_[node]);
    blocks.push_back(partition[node]);
  }
  if (groups.empty()) return;
  std::vector<BlockId> homes = best_matching(groups, blocks, control_);
  BlockId next = *std::max_element(partition.begin(), partition.end());
  for (BlockId& home : homes) home = home < 0 ? ++next : home;
  for (std::size_t node = 0; node < held_.size(); ++node) {
    if (held_[node] >= 0) partition[node] = homes[held_[node]];
  }
}

void State::assign(Partition partition) {
  if (partition.size() != counts_.partition().size()) {
    throw std::invalid_argument("the partition is of another graph");
  }
  const Network& network = counts_.network();
  if (network.bipartite()) {
    renumber(partition);
    for (Node node = 0; node < counts_.n_nodes(); ++node) {
      partition[node] = 2 * partition[node] + network.side(node);
    }
  }
  gather_held(partition);
  const BlockId n_blocks = renumber(partition);
  recount(std::move(partition), n_blocks);
  learn();
}

void State::recount(Partition partition, BlockId n_blocks) {
  counts_ = BlockCounts(counts_.network(), std::move(partition), n_blocks, control_);
  for (CountingTerm* term : counting_) term->recount(counts_, control_);
}

void State::merge(std::vector<BlockId> names) {
  const BlockId n_blocks = renumber(names);
  for (CountingTerm* term : counting_) term->merge(names, n_blocks);
  counts_.merge(std::move(names));
}

BlockId State::add_block(int side) {
  for (CountingTerm* term : counting_) term->add_block();
  return counts_.add_block(side);
}

double State::value() const {
  double total = 0;
  for (const auto& term : terms_) total += term->value(counts_);
  return total;
}

void State::learn() {
  score_ = 0;
  for (const auto& term : terms_) score_ += term->learn(counts_);
}

void State::nest() {
  for (const auto& term : terms_) score_ += term->nest(counts_, control_);
}

Levels State::levels() const {
  for (const auto& term : terms_) {
    if (Levels levels = term->levels(); !levels.empty()) return levels;
  }
  return {};
}

void State::weigh(Node node, const Neighbourhood& neighbours, const BlockId* candidates, int count,
                  double* weights) const {
  std::fill_n(weights, count, 0);
  const Placement placement{counts_,    neighbours, node, counts_.partition()[node],
                            candidates, count};
  const int side = counts_.side(placement.own);
  for (const auto& term : terms_) {
    if (term->covers(side)) term->weigh(placement, weights);
  }
}

double State::separation(const Division& division) const {
  double gain = division.guided_gain;
  for (const auto& term : terms_) {
    if (term->covers(counts_.side(division.first_block)))
      gain += term->separation(counts_, division);
  }
  return gain;
}

double State::refinement(const Division& division) const {
  double gain = 0;
  for (const auto& term : terms_) gain += term->refinement(counts_, division);
  return gain;
}

double State::leeway(BlockId block) const {
  double total = 0;
  for (const auto& term : terms_) total += term->leeway(block);
  return total;
}

void State::linearise(BlockId block, LinearTerms& terms) const {
  terms.constant = terms.per_end = 0;
  terms.cells.clear();
  counts_.row(block).append_to(terms.cells);
  terms.cells.push_back({block, static_cast<std::int32_t>(counts_.group(block).inner_edges)});
  terms.lifts.assign(terms.cells.size(), 0);
  for (const auto& term : terms_) {
    if (term->covers(counts_.side(block))) term->linearise(counts_, block, terms);
  }
}

std::vector<std::unique_ptr<Ranking>> State::rankings() const {
  std::vector<std::unique_ptr<Ranking>> found;
  for (const CountingTerm* term : counting_) {
    if (auto ranking = term->ranking(counts_)) found.push_back(std::move(ranking));
  }
  return found;
}

std::vector<std::unique_ptr<BlockData>> State::block_data(const Membership& members,
                                                          std::vector<BlockId>& scratch) const {
  std::vector<std::unique_ptr<BlockData>> found;
  for (const CountingTerm* term : counting_) {
    if (auto data = term->block_data(counts_, members, scratch)) found.push_back(std::move(data));
  }
  return found;
}

double State::arc_chance(Node from, Node to, int relation) const {
  double product = 1;
  for (const Term* term : of_relations_.at(relation))
    product *= term->arc_chance(counts_, from, to);
  return product;
}

double State::rate_in_slice(BlockId r, BlockId s, int slice) const {
  if (!counts_.may_join(r, s)) return 0;
  double product = 1;
  for (const auto& term : terms_) product *= term->rate_in_slice(counts_, r, s, slice);
  return product;
}

std::vector<double> State::propensities() const {
  std::vector<double> products(counts_.n_nodes(), 1);
  for (const auto& term : terms_) term->scale_propensities(counts_, products);
  return products;
}

double State::rate(BlockId r, BlockId s) const {
  if (!counts_.may_join(r, s)) return 0;
  double product = 1;
  for (const auto& term : terms_) product *= term->rate(counts_, r, s);
  return product;
}

double State::degree_shape(BlockId block) const {
  double shape = std::numeric_limits<double>::infinity();
  for (const auto& term : terms_) {
    if (term->covers(counts_.side(block))) shape = std::min(shape, term->degree_shape());
  }
  return shape;
}

double State::with_empty_blocks(BlockId occupied, BlockId total) const {
  double change = 0;
  for (const auto& term : terms_) change += term->with_empty_blocks(occupied, total);
  return change;
}

BlockId State::most_useful_blocks() const {
  BlockId most = counts_.n_nodes();
  for (const auto& term : terms_) most = std::min(most, term->most_useful_blocks());
  return most;
}

}  // namespace sbmkit::blockmodel
