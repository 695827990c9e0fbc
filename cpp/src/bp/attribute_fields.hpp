// The nodes' attributes in belief propagation: a field on each node, renewed between sweeps.
#pragma once

#include <memory>
#include <numeric>
#include <vector>

#include "sbmkit/blockmodel/attribute.hpp"

namespace sbmkit::blockmodel {

class AttributeFields {
 public:
  /// The marginals must outlive it.
  AttributeFields(const Network& network, const Marginals& marginals) : marginals_(marginals) {
    for (const auto& attribute : network.attributes()) factors_.push_back(attribute->factors());
    if (!empty()) fields_.resize(network.graph->n_nodes() * marginals.stride, 0);
  }

  bool empty() const { return factors_.empty(); }
  /// Laid out as the marginals.
  const std::vector<float>& values() const { return fields_; }

  /// Returns the gains of all attributes' variables.
  std::vector<double> learn() {
    std::vector<double> gains;
    for (const auto& factor : factors_) {
      for (const double gain : factor->learn(marginals_)) gains.push_back(gain);
    }
    return gains;
  }

  /// With `damped`, fields move 1 / (1 + echo / 2) of the way, where the echo is the strongest
  /// feedback of a node's marginal on its own field. A whole step would oscillate.
  void renew(bool damped) {
    std::vector<float> fresh(fields_.size(), 0);
    double echo = 0;
    for (const auto& factor : factors_) echo += factor->add_fields(marginals_, fresh.data());
    const auto step = static_cast<float>(damped ? 1 / (1 + echo / 2) : 1);
    for (std::size_t at = 0; at < fresh.size(); ++at)
      fields_[at] += step * (fresh[at] - fields_[at]);
  }

  /// The attributes' log evidence, less the expected fields, which the Bethe free energy already
  /// counts.
  double offset() {
    const std::vector<double> gains = learn();
    return std::accumulate(gains.begin(), gains.end(), 0.0) -
           std::inner_product(fields_.begin(), fields_.end(), marginals_.values, 0.0);
  }

 private:
  Marginals marginals_;
  std::vector<std::unique_ptr<NodeFactors>> factors_;
  std::vector<float> fields_;
};

}  // namespace sbmkit::blockmodel
