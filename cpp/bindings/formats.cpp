#include <pybind11/stl.h>

#include <cmath>

#include "common.hpp"
#include "io/decimal.hpp"
#include "io/gml.hpp"
#include "sbmkit/io/text_table.hpp"

namespace sbmkit::bindings {
namespace {

py::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), nullptr);
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

template <class Values, class Convert>
py::list to_list(const Values& values, Convert convert) {
  py::list list(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (index % 65536 == 65535 && PyErr_CheckSignals() != 0) throw py::error_already_set();
    PyList_SET_ITEM(list.ptr(), index, convert(values[index]).release().ptr());
  }
  return list;
}

py::tuple read_gml(const py::bytes& bytes, const py::function& convert) {
  const std::string_view text = bytes;
  const GmlGraph found =
      run_released(1, py::none(), [&](Control& control) { return parse_gml(text, control); });
  const auto to_value = [&](std::string_view value) -> py::object {
    if (const Node id = plain_id(value); id >= 0) return py::int_(id);
    if (value.front() == '"') {
      if (value.find('&') == value.npos) return to_str(value.substr(1, value.size() - 2));
    } else if (value.find('.') != value.npos) {
      if (const double real = parse_decimal(value); !std::isnan(real)) return py::float_(real);
    }
    return convert(to_str(value), value.data() - text.data());
  };
  py::list tables;
  for (const GmlTable* table : {&found.graph, &found.nodes, &found.edges}) {
    py::dict columns;
    for (const auto& [key, rows, values] : table->columns) {
      columns[to_str(key)] = py::make_tuple(to_array(rows), to_list(values, to_value));
    }
    tables.append(py::make_tuple(table->n_rows, columns));
  }
  return py::make_tuple(tables, found.ignored);
}

}  // namespace

void bind_formats(py::module_& module) {
  module.def("read_gml", &read_gml);
}

}  // namespace sbmkit::bindings
