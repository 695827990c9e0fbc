// Block counts, a likelihood and priors, joined behind the one interface that drivers use.
#pragma once

#include <memory>
#include <vector>

#include "sbmkit/blockmodel/counting_term.hpp"

namespace sbmkit::blockmodel {

/// Which score a fit maximises.
struct Score {
  enum class Kind {
    learnt,      ///< degree-corrected, for simple graphs, with priors that are learnt
    multigraph,  ///< the same, but spending probability on loops and repeated edges
    bayesian,    ///< log p(A, e | K) of van der Pas and van der Vaart
    likelihood,  ///< n^2 times the likelihood modularity of Bickel and Chen
  };

  Kind kind = Kind::learnt;
  /// Of `bayesian`: Dirichlet(alpha) on the proportions, Beta(beta1, beta2) on each probability.
  double alpha = 0.5;
  double beta1 = 0.5;
  double beta2 = 0.5;
  /// Of `learnt` and `multigraph`: levels of groups may code the edges between blocks.
  bool nested = true;

  bool degree_corrected() const { return kind == Kind::learnt || kind == Kind::multigraph; }
  /// Whether the score is of one numbering of the blocks, or of all K! together.
  bool numbers_blocks() const { return !degree_corrected(); }
};

/// The graph must outlive the state.
class State {
 public:
  /// Starts with one block for each side.
  State(const Network& network, const Score& score, Control& control);

  const Adjacency& graph() const { return counts_.graph(); }
  const BlockCounts& counts() const { return counts_; }
  Control& control() const { return control_; }

  /// From now on, nodes of one group share a block that no other group has. A free node has -1.
  void hold(const Partition& groups);
  bool holds(Node node) const { return !held_.empty() && held_[node] >= 0; }

  /// Counts a partition, with its blocks divided by side and renumbered, and learns.
  void assign(Partition partition);
  /// These change the counts as those of `BlockCounts` do, with the hyperparameters held.
  void recount(Partition partition, BlockId n_blocks);
  SBMKIT_INLINE void move(Node node, BlockId to, const Neighbourhood& neighbours) {
    if (to == counts_.partition()[node]) return;
    for (CountingTerm* term : counting_) term->move(counts_, node, to, neighbours);
    counts_.move(node, to, neighbours);
  }
  void merge(std::vector<BlockId> names);
  BlockId add_block(int side);

  /// Chooses the hyperparameters for the present counts.
  void learn();
  /// Searches for the levels with the shortest code. Later counts inherit them, where they pay.
  void nest();
  Levels levels() const;
  /// log p(A, e | K), when the state last learnt.
  double score() const { return score_; }
  /// The same for the present counts, with the hyperparameters held. With levels, up to a constant.
  double value() const;

  /// Writes the log weight of each candidate block for a node, which must be of its side, up to a
  /// constant.
  void weigh(Node node, const Neighbourhood& neighbours, const BlockId* candidates, int count,
             double* weights) const;
  double separation(const Division& division) const;
  double refinement(const Division& division) const;
  double leeway(BlockId block) const;
  void linearise(BlockId block, LinearTerms& terms) const;
  /// From the terms that count for themselves, as in `CountingTerm`. None is null.
  std::vector<std::unique_ptr<Ranking>> rankings() const;
  std::vector<std::unique_ptr<BlockData>> block_data(const Membership& members,
                                                     std::vector<BlockId>& scratch) const;

  /// Null unless the network is in time. It does not follow moves.
  const Transitions* transitions() const { return transitions_; }

  /// By the columns of one relation.
  double arc_chance(Node from, Node to, int relation = 0) const;
  double rate_in_slice(BlockId r, BlockId s, int slice) const;
  std::vector<double> propensities() const;
  double rate(BlockId r, BlockId s) const;
  double degree_shape(BlockId block) const;
  double with_empty_blocks(BlockId occupied, BlockId total) const;
  BlockId most_useful_blocks() const;

 private:
  void add_counting(std::unique_ptr<CountingTerm> term);
  void add_terms_of_stack(const Network& network, const Score& score);
  void gather_held(Partition& partition) const;

  Partition held_;
  BlockCounts counts_;
  Control& control_;
  std::vector<std::unique_ptr<Term>> terms_;
  std::vector<CountingTerm*> counting_;                 // some of those
  std::vector<std::vector<const Term*>> of_relations_;  // and the columns' among them
  const Transitions* transitions_ = nullptr;
  double score_ = 0;
};

}  // namespace sbmkit::blockmodel
