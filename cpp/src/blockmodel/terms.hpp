// Every likelihood and prior. Each is one file, and state.cpp says which make up a score.
#pragma once

#include <memory>
#include <vector>

#include "sbmkit/blockmodel/counting_term.hpp"
#include "sbmkit/blockmodel/unobserved.hpp"

namespace sbmkit::blockmodel {

std::unique_ptr<Term> beta_bernoulli_likelihood(const Adjacency& graph, double beta1, double beta2);
std::unique_ptr<Term> profile_likelihood(const Adjacency& graph);
/// With `hints`, a degree may hint at its node's block.
std::unique_ptr<Term> pairing_likelihood(const Network& network, int side, bool hints);
std::unique_ptr<Term> simple_graph_condition(const Adjacency& graph);

/// For a network with unobserved pairs.
std::unique_ptr<CountingTerm> observed_beta_bernoulli_likelihood(const Network& network,
                                                                 double beta1, double beta2);
std::unique_ptr<Term> lone_arc_likelihood(const Unobserved& mask, bool degree_corrected);
std::unique_ptr<CountingTerm> cohort_degree_hint(const Network& network, int side);
/// `others` are the terms whose predictions it completes: the priors on edges, and the lone arcs.
std::unique_ptr<Term> observed_pairs_condition(const Unobserved& mask,
                                               std::vector<const Term*> others);

/// For layers and snapshots.
std::unique_ptr<CountingTerm> stack_likelihood(const Stack& stack);
std::unique_ptr<CountingTerm> persistence_prior(const Stack& stack);

std::unique_ptr<Term> dirichlet_label_prior(const Network& network, int side, double alpha);
std::unique_ptr<Term> uniform_size_prior(const Network& network, int side);
std::unique_ptr<Term> inner_edge_prior();
std::unique_ptr<Term> outer_edge_prior(bool nested);

}  // namespace sbmkit::blockmodel
