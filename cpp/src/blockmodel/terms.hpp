// Every likelihood and prior. Each is one file, and state.cpp says which make up a score.
#pragma once

#include <memory>

#include "sbmkit/blockmodel/term.hpp"

namespace sbmkit::blockmodel {

std::unique_ptr<Term> beta_bernoulli_likelihood(const Adjacency& graph, double beta1, double beta2);
std::unique_ptr<Term> profile_likelihood(const Adjacency& graph);
std::unique_ptr<Term> pairing_likelihood(const Network& network, int side);
std::unique_ptr<Term> simple_graph_condition(const Adjacency& graph);

std::unique_ptr<Term> dirichlet_label_prior(const Network& network, int side, double alpha);
std::unique_ptr<Term> uniform_size_prior(const Network& network, int side);
std::unique_ptr<Term> inner_edge_prior();
std::unique_ptr<Term> outer_edge_prior(bool nested);

}  // namespace sbmkit::blockmodel
