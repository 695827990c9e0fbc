#include <pybind11/stl.h>

#include <numeric>

#include "bp/attribute_fields.hpp"
#include "common.hpp"

namespace sbmkit::bindings {
namespace {

using namespace blockmodel;

// Python has no constant objects, but nothing that it can call changes an attribute.
using HeldAttribute = std::shared_ptr<Attribute>;

HeldAttribute words(const Array<Count>& starts, const Array<std::int32_t>& all, double worth) {
  return std::const_pointer_cast<Attribute>(
      word_attribute(to_vector(starts), to_vector(all), worth));
}

HeldAttribute numbers(const Array<float>& scores, double worth) {
  if (scores.ndim() != 2) throw std::invalid_argument("the scores must be a matrix");
  return std::const_pointer_cast<Attribute>(number_attribute(
      scores.data(), static_cast<Node>(scores.shape(0)), static_cast<int>(scores.shape(1)), worth));
}

Network with_attributes(const Network& network, const std::vector<HeldAttribute>& attributes) {
  return network.with({attributes.begin(), attributes.end()});
}

// A network's attributes, as they are spread over the blocks of one partition.
class Profiles {
 public:
  Profiles(const Network& network, const Array<BlockId>& labels, BlockId n_blocks) {
    Partition partition = to_vector(labels);
    run_released(1, py::none(), [&](Control& control) {
      counts_ = std::make_unique<BlockCounts>(network, std::move(partition), n_blocks, control);
      for (const auto& attribute : network.attributes()) {
        terms_.push_back(attribute->term());
        terms_.back()->recount(*counts_, control);
        terms_.back()->learn(*counts_);
      }
    });
  }

  std::vector<double> gains() const {
    std::vector<double> all;
    for (const auto& term : terms_) {
      for (const double gain : term->gains()) all.push_back(gain);
    }
    return all;
  }

  // For each attribute, each node and each block: the log likelihood, by the other nodes.
  py::array_t<double> fields(const Array<Node>& chosen) const {
    const std::vector<Node> nodes = to_vector(chosen);
    Partition blocks(counts_->n_blocks());
    std::iota(blocks.begin(), blocks.end(), 0);
    std::vector<double> table(terms_.size() * nodes.size() * blocks.size(), 0);
    run_released(1, py::none(), [&](Control& control) {
      const Neighbourhood unused;
      double* row = table.data();
      for (const auto& term : terms_) {
        for (const Node node : nodes) {
          control.check();
          const BlockId own = counts_->partition().at(node);
          term->weigh({*counts_, unused, node, own, blocks.data(), counts_->n_blocks()}, row);
          row += blocks.size();
        }
      }
    });
    return to_array(std::move(table),
                    {static_cast<py::ssize_t>(terms_.size()), chosen.size(), counts_->n_blocks()});
  }

 private:
  std::vector<std::unique_ptr<AttributeTerm>> terms_;
  std::unique_ptr<BlockCounts> counts_;
};

// The gains and the sum of the fields, for blocks that are in doubt.
py::tuple of_marginals(const Network& network, const Array<float>& table) {
  if (table.ndim() != 2 || table.shape(0) != network.graph->n_nodes() || table.shape(1) == 0) {
    throw std::invalid_argument("the marginals are of another network");
  }
  const auto n_blocks = static_cast<BlockId>(table.shape(1));
  AttributeFields fields(network, {table.data(), n_blocks, static_cast<std::size_t>(n_blocks)});
  const std::vector<double> gains = run_released(1, py::none(), [&](Control& /*control*/) {
    std::vector<double> learnt = fields.learn();
    fields.renew(false);
    return learnt;
  });
  return py::make_tuple(gains, to_array(fields.values()));
}

}  // namespace

void bind_attributes(py::module_& module) {
  const py::class_<Attribute, HeldAttribute> attribute(module, "Attribute");
  module.def("words", &words);
  module.def("numbers", &numbers);
  module.def("added_to", &with_attributes, py::keep_alive<0, 1>());
  module.def("of_marginals", &of_marginals);
  py::class_<Profiles>(module, "Profiles")
      .def(py::init<const Network&, const Array<BlockId>&, BlockId>(), py::keep_alive<1, 2>())
      .def("gains", &Profiles::gains)
      .def("fields", &Profiles::fields);
}

}  // namespace sbmkit::bindings
