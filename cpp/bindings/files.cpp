#include <pybind11/stl.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "common.hpp"
#include "io/decimal.hpp"
#include "io/gml.hpp"
#include "io/text_rows.hpp"
#include "sbmkit/edge_list.hpp"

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

py::list to_ids_or_texts(const Buffer<std::string_view>& fields) {
  const auto is_id = [](std::string_view field) { return plain_id(field) >= 0; };
  if (!std::all_of(fields.begin(), fields.end(), is_id)) return to_list(fields, to_str);
  return to_list(fields, [](std::string_view field) { return py::int_(plain_id(field)); });
}

// For loops that make Python objects, and so keep the GIL.
Control interruptible() {
  return Control(1, [](double /*fraction*/) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
}

// Stops quietly at a bad row: the dialect may be a wrong guess, and a full reading will report it.
py::tuple first_rows(const py::bytes& text, const Dialect& dialect, std::size_t limit) {
  Control control = interruptible();
  RowReader rows(text, dialect, control);
  py::list lines;
  py::list fields;
  std::size_t n_fields = 0;
  try {
    while (lines.size() < limit && rows.next()) {
      require_memory(100.0 * static_cast<double>(n_fields += rows.fields().size()), "this table");
      lines.append(rows.line());
      fields.append(to_list(rows.fields(), to_str));
    }
  } catch (const BadRow&) {  // NOLINT(bugprone-empty-catch)
  }
  return py::make_tuple(lines, fields);
}

Count count_rows(const py::bytes& text, const Dialect& dialect, Count limit) {
  Control control = interruptible();
  RowReader rows(text, dialect, control);
  Count count = 0;
  while (count < limit && rows.next()) ++count;
  return count;
}

py::tuple read_columns(const py::bytes& text, const Dialect& dialect, Count skipped_rows,
                       const std::vector<std::size_t>& places) {
  Control control = interruptible();
  RowReader rows(text, dialect, control);
  for (Count row = 0; row < skipped_rows && rows.next(); ++row) rows.forget_comments();
  std::vector<Buffer<std::string_view>> columns(places.size());
  Buffer<Count> lines;
  Buffer<Count> widths;
  // Growing would touch every page twice, and unused ones are free.
  const std::string_view bytes = text;
  const auto n_lines = 1 + std::count(bytes.begin(), bytes.end(), '\n');
  require_memory(32.0 * static_cast<double>(n_lines * places.size()), "this table");
  for (auto& column : columns) column.reserve(n_lines);
  lines.reserve(n_lines);
  widths.reserve(n_lines);
  while (rows.next()) {
    for (std::size_t index = 0; index < places.size(); ++index) {
      columns[index].push_back(rows.field(places[index]));
    }
    lines.push_back(rows.line());
    widths.push_back(static_cast<Count>(rows.fields().size()));
  }
  return py::make_tuple(to_list(columns, to_ids_or_texts), to_array(std::move(lines)),
                        to_array(std::move(widths)), rows.doubtful_comment());
}

py::array_t<double> view_weights(const py::object& self) {
  const auto& weights = self.cast<const ListedEdges&>().weights;
  return py::array_t<double>(static_cast<py::ssize_t>(weights.size()), weights.data(), self);
}

py::array_t<Node> view_ends(const py::object& self) {
  const auto& edges = self.cast<const ListedEdges&>().edges;
  return py::array_t<Node>(std::vector<py::ssize_t>{static_cast<py::ssize_t>(edges.size()), 2},
                           reinterpret_cast<const Node*>(edges.data()), self);
}

ListedEdges read_edges(const py::bytes& bytes, const Dialect& dialect, const EdgeLayout& layout,
                       const py::object& progress) {
  const std::string_view text = bytes;
  return run_released(1, progress, [&](Control& control) {
    return parse_edge_list(text, dialect, layout, control);
  });
}

ListedEdges read_matrix(const py::bytes& bytes, const Dialect& dialect, Count skipped_rows,
                        std::size_t first_column, Node n_columns, const py::object& progress) {
  const std::string_view text = bytes;
  return run_released(1, progress, [&](Control& control) {
    return parse_matrix(text, dialect, skipped_rows, first_column, n_columns, control);
  });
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

EdgeLayout make_layout(Count skipped_rows, bool header, std::size_t source, std::size_t target,
                       std::optional<std::size_t> weight, std::optional<std::size_t> width) {
  return {skipped_rows,
          header,
          source,
          target,
          weight.value_or(EdgeLayout::absent),
          width.value_or(EdgeLayout::absent)};
}

// Valid while the string lives.
std::string_view view_utf8(const py::handle& text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw py::error_already_set();
  return {bytes, static_cast<std::size_t>(size)};
}

RowPart to_row_part(const py::handle& part) {
  if (py::isinstance<py::str>(part)) return view_utf8(part);
  if (py::isinstance<py::list>(part)) {
    std::vector<std::string_view> texts;
    for (const py::handle text : py::reinterpret_borrow<py::list>(part)) {
      texts.push_back(view_utf8(text));
    }
    return texts;
  }
  if (part.cast<py::array>().dtype().kind() == 'f') return to_vector(part.cast<Array<double>>());
  return to_vector(part.cast<Array<Count>>());
}

py::bytes spell_rows(const py::list& given, std::size_t n_rows, int digits) {
  std::vector<RowPart> parts;
  for (const py::handle part : given) parts.push_back(to_row_part(part));
  return format_rows(parts, n_rows, digits);
}

}  // namespace

void bind_files(py::module_& module) {
  py::register_exception<MissingNode>(module, "MissingNode", PyExc_ValueError);
  py::register_exception<ExtraFields>(module, "ExtraFields", PyExc_ValueError);
  py::register_exception<NotANumber>(module, "NotANumber", PyExc_ValueError);
  py::class_<Dialect>(module, "Dialect").def(py::init<std::string, std::string, char>());
  py::class_<EdgeLayout>(module, "EdgeLayout").def(py::init(&make_layout));
  py::class_<ListedEdges>(module, "ListedEdges")
      .def("ends", &view_ends)
      .def("ids", [](const ListedEdges& listed) { return to_array(listed.ids); })
      .def("names", [](const ListedEdges& listed) { return to_list(listed.names, to_str); })
      .def("weights", &view_weights)
      .def("not_available",
           [](const ListedEdges& listed) { return to_array(listed.not_available); })
      .def_readonly("grouped", &ListedEdges::grouped)
      .def_readonly("unfilled_line", &ListedEdges::unfilled_line)
      .def_readonly("is_triangle", &ListedEdges::is_triangle)
      .def_readonly("doubtful_comment", &ListedEdges::doubtful_comment);

  module.def("first_rows", &first_rows);
  module.def("count_rows", &count_rows);
  module.def("read_columns", &read_columns);
  module.def("read_edges", &read_edges);
  module.def("read_matrix", &read_matrix);
  module.def("read_gml", &read_gml);
  module.def("is_number",
             [](std::string_view field) { return sign_of(field) != Sign::not_a_number; });
  module.def("format_rows", &spell_rows);
}

}  // namespace sbmkit::bindings
