#include "sbmkit/canonical/chain.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "sbmkit/canonical/block_counts.hpp"

namespace sbmkit::canonical {
namespace {

Labels checked(Labels labels, const Posterior& posterior) {
  check_labels(labels, posterior.n_nodes(), posterior.n_blocks());
  if (posterior.prior == Prior::fixed &&
      block_sizes(labels, posterior.n_blocks()) != posterior.model.sizes()) {
    throw std::invalid_argument(
        "under the fixed prior, the start must have the model's block sizes");
  }
  return labels;
}

}  // namespace

Labels shuffled_labels(const Model& model, Random& random) {
  Labels labels = model.labels();
  random.shuffle(labels);
  return labels;
}

std::vector<Count> block_sizes(const Labels& labels, int n_blocks) {
  std::vector<Count> sizes(n_blocks, 0);
  for (const Block label : labels) ++sizes[label];
  return sizes;
}

Chain::Chain(const Posterior& posterior, Labels start, const Random& random, Control& control,
             Storage storage)
    : posterior_(posterior),
      control_(control),
      terms_(&posterior.terms),
      labels_(checked(std::move(start), posterior)),
      random_(random),
      counts_(FreshCounts(posterior, labels_)),
      objective_(make_objective()),
      weights_(std::size_t{2} * terms_->stride()) {
  const bool has_bits = posterior.matrix.words > 0;
  const bool may_cache = CachedCounts::suits(posterior);
  if ((storage == Storage::bits && !has_bits) || (storage == Storage::cached && !may_cache)) {
    throw std::invalid_argument("this storage does not suit the graph");
  }
  adapts_ = storage == Storage::automatic && has_bits && may_cache;
  if (storage == Storage::automatic) {
    storage = has_bits ? Storage::bits : may_cache ? Storage::cached : Storage::fresh;
  }
  use_storage(storage);
  use_terms(*terms_);
}

Chain::Objective Chain::make_objective() const {
  const std::vector<Count> sizes = block_sizes(labels_, posterior_.n_blocks());
  if (terms_->two_valued()) return TwoValuedObjective(*terms_, sizes);
  return GeneralObjective(*terms_, sizes);
}

void Chain::use_storage(Storage storage) {
  if (storage == Storage::bits) counts_ = BitCounts(posterior_, labels_);
  if (storage == Storage::cached) counts_ = CachedCounts(posterior_, labels_, control_);
  regret_ = 0;
}

void Chain::review_storage(Count visits, Count moves, int blocks_a_visit) {
  if (!adapts_) return;
  // Costs are in processor cycles, roughly.
  const double ends = 2.0 * static_cast<double>(posterior_.graph.n_edges());
  const double with_bits =
      0.8 * static_cast<double>(visits * blocks_a_visit) * posterior_.matrix.words;
  const double with_cache = static_cast<double>(moves) * (20 + 2.5 * ends / posterior_.n_nodes());
  const bool on_bits = std::holds_alternative<BitCounts>(counts_);
  regret_ = std::max(0.0, regret_ + (on_bits ? with_bits - with_cache : with_cache - with_bits));
  if (regret_ > 4 * ends + 10'000) use_storage(on_bits ? Storage::cached : Storage::bits);
}

void Chain::use_terms(const LogTerms& terms) {
  terms_ = &terms;
  objective_ = make_objective();
  log_posterior_ = BlockCounts(posterior_, labels_, control_).log_posterior(terms);
}

void Chain::assign(const Labels& labels) {
  if (labels == labels_) return;
  std::visit(
      [&](auto& counts) {
        for (Node node = 0; node < posterior_.n_nodes(); ++node) {
          if (node % 1024 == 0) control_.check();
          if (labels[node] != labels_[node]) counts.move(node, labels_[node], labels[node]);
          labels_[node] = labels[node];
        }
      },
      counts_);
  use_terms(*terms_);
}

const double* Chain::weigh(Node node) {
  std::visit(
      [&](auto& counts, auto& objective) {
        objective.weigh(counts, node, labels_[node], weights_.data());
      },
      counts_, objective_);
  return weights_.data();
}

void Chain::sweep(Sums sums) {
  if (posterior_.prior != Prior::fixed) {
    heat_bath_sweep(sums);
    return;
  }
  metropolis(Schedule(posterior_.n_nodes()));
  if (sums.table == nullptr) return;
  for (std::size_t node = 0; node < labels_.size(); ++node) {
    ++sums.table[node * posterior_.n_blocks() + sums.columns[labels_[node]]];
  }
}

}  // namespace sbmkit::canonical
