#include <cmath>
#include <map>

#include "common.hpp"
#include "io/decimal.hpp"
#include "io/tree.hpp"

namespace sbmkit::bindings {
namespace {

template <Tree (*parser)(std::string_view, Control&)>
Tree parse(const py::bytes& bytes) {
  const std::string_view text = bytes;
  return run_released(1, py::none(), [&](Control& control) { return parser(text, control); });
}

const Tree::Item& item_at(const Tree& tree, const Array<Count>& places, Count row) {
  if (row % 65536 == 65535 && PyErr_CheckSignals() != 0) throw py::error_already_set();
  return tree.items.at(places.data()[row]);
}

py::dict children(const Tree& tree, const Array<Count>& places) {
  std::map<std::size_t, std::array<std::vector<Count>, 2>> by_key;
  for (Count row = 0, n_rows = places.size(); row < n_rows; ++row) {
    const std::size_t end = item_at(tree, places, row).end;
    for (std::size_t child = places.data()[row] + 1; child < end; child = tree.items[child].end) {
      auto& [found, rows] = by_key[tree.items[child].key];
      found.push_back(static_cast<Count>(child));
      rows.push_back(row);
    }
  }
  py::dict all;
  for (auto& [key, lists] : by_key) {
    all[py::str(tree.keys[key])] =
        py::make_tuple(to_array(std::move(lists[0])), to_array(std::move(lists[1])));
  }
  return all;
}

py::tuple values(const Tree& tree, const Array<Count>& places, bool numbers) {
  py::list found(1);
  found[0] = py::none();
  std::vector<Count> codes(places.size());
  std::unordered_map<std::string_view, Count> known;
  for (std::size_t row = 0; row < codes.size(); ++row) {
    const std::string_view text = item_at(tree, places, row).value;
    if (text.empty()) continue;
    const bool may_be_real = numbers && text.find('.') != text.npos;
    const double real = may_be_real ? parse_decimal(text) : std::nan("");
    const Count next = PyList_GET_SIZE(found.ptr());
    codes[row] = std::isnan(real) ? known.try_emplace(text, next).first->second : next;
    if (codes[row] != next) continue;
    const Node whole = numbers ? plain_id(text) : -1;
    whole >= 0 ? found.append(whole) : std::isnan(real) ? found.append(text) : found.append(real);
  }
  return py::make_tuple(found, to_array(std::move(codes)));
}

}  // namespace

void bind_formats(py::module_& module) {
  py::class_<Tree>(module, "Tree")
      .def("children", &children)
      .def("values", &values)
      .def("offset", [](const Tree& tree, std::size_t place) {
        return place == 0 ? 0 : tree.items.at(place).value.data() - tree.text.get();
      });
  module.def("parse_gml", &parse<parse_gml>);
  module.def("parse_xml", &parse<parse_xml>);
}

}  // namespace sbmkit::bindings
