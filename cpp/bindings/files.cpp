#include <pybind11/stl.h>

#include <optional>
#include <string_view>

#include "common.hpp"
#include "sbmkit/edge_list.hpp"

namespace sbmkit::bindings {
namespace {

py::str to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), nullptr);
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

template <class Texts>
py::list to_list(const Texts& texts) {
  py::list list;
  for (const auto& text : texts) list.append(to_str(text));
  return list;
}

// For loops that make Python objects, and so keep the GIL.
Control interruptible() {
  return Control(1, [](double /*fraction*/) {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  });
}

// Stops quietly at a bad row: the dialect may be a wrong guess, and a full reading will report it.
py::list first_rows(const py::bytes& text, const Dialect& dialect, std::size_t limit) {
  Control control = interruptible();
  RowReader rows(text, dialect, control);
  py::list found;
  try {
    while (found.size() < limit && rows.next()) {
      found.append(py::make_tuple(rows.line(), to_list(rows.fields())));
    }
  } catch (const BadRow&) {
    return found;
  }
  return found;
}

Count count_rows(const py::bytes& text, const Dialect& dialect, Count limit) {
  Control control = interruptible();
  RowReader rows(text, dialect, control);
  Count count = 0;
  while (count < limit && rows.next()) ++count;
  return count;
}

py::tuple read_columns(const py::bytes& text, const Dialect& dialect, Count skipped_rows,
                       std::size_t first, std::size_t second) {
  Control control = interruptible();
  RowReader rows(text, dialect, control);
  for (Count row = 0; row < skipped_rows && rows.next(); ++row) rows.forget_comments();
  py::list firsts;
  py::list seconds;
  std::vector<Count> lines;
  std::vector<Count> widths;
  while (rows.next()) {
    firsts.append(to_str(rows.field(first)));
    seconds.append(to_str(rows.field(second)));
    lines.push_back(rows.line());
    widths.push_back(static_cast<Count>(rows.fields().size()));
  }
  return py::make_tuple(firsts, seconds, to_array(std::move(lines)), to_array(std::move(widths)),
                        rows.doubtful_comment());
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
                        std::size_t first_column, Node size, const py::object& progress) {
  const std::string_view text = bytes;
  return run_released(1, progress, [&](Control& control) {
    return parse_matrix(text, dialect, skipped_rows, first_column, size, control);
  });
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

}  // namespace

void bind_files(py::module_& module) {
  py::class_<Dialect>(module, "Dialect")
      .def(py::init<std::string, std::string>())
      .def_readonly("separators", &Dialect::separators)
      .def_readonly("comments", &Dialect::comments);
  py::class_<EdgeLayout>(module, "EdgeLayout").def(py::init(&make_layout));
  py::class_<ListedEdges>(module, "ListedEdges")
      .def("ends", &view_ends)
      .def("ids", [](const ListedEdges& listed) { return to_array(listed.ids); })
      .def("names", [](const ListedEdges& listed) { return to_list(listed.names); })
      .def_readonly("n_weights", &ListedEdges::n_weights)
      .def_readonly("n_zero_weights", &ListedEdges::n_zero_weights)
      .def_readonly("doubtful_comment", &ListedEdges::doubtful_comment);

  module.def("first_rows", &first_rows);
  module.def("count_rows", &count_rows);
  module.def("read_columns", &read_columns);
  module.def("read_edges", &read_edges);
  module.def("read_matrix", &read_matrix);
  module.def("is_number",
             [](std::string_view field) { return sign_of(field) != Sign::not_a_number; });
  module.def("format_pairs", [](const Array<Count>& numbers, char separator) {
    return py::bytes(format_pairs(numbers.data(), numbers.size() / 2, separator));
  });
}

}  // namespace sbmkit::bindings
