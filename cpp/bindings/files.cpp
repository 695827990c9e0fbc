#include <pybind11/stl.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "common.hpp"
#include "io/cells.hpp"
#include "io/text_rows.hpp"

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
      rows.take_weight_from_dictionary();
      require_memory(100.0 * static_cast<double>(n_fields += rows.fields().size()), "this table");
      lines.append(rows.line());
      fields.append(to_list(rows.fields(), to_str));
    }
  } catch (const BadRow&) {  // NOLINT(bugprone-empty-catch)
  }
  return py::make_tuple(lines, fields);
}

py::tuple scan_rows(const py::bytes& text, const Dialect& dialect, Count limit) {
  Control control = interruptible();
  RowReader rows(text, dialect, control);
  Count count = 0;
  std::size_t width = 0;
  for (; count < limit && rows.next(); ++count) {
    rows.take_weight_from_dictionary();
    width = std::max(width, rows.fields().size());
  }
  return py::make_tuple(count, width, rows.line());
}

py::tuple read_cells(const py::bytes& bytes, const Dialect& dialect, Count skipped_rows,
                     const std::vector<bool>& holds_names, const py::object& progress) {
  const std::string_view text = bytes;
  Cells cells = run_released(1, progress, [&](Control& control) {
    return parse_cells(text, dialect, skipped_rows, holds_names, control);
  });
  return py::make_tuple(to_array(std::move(cells.codes)), to_list(cells.words, to_str),
                        to_array(std::move(cells.reals)), cells.doubtful_comment);
}

// Valid while the string lives.
std::string_view view_utf8(const py::handle& text) {
  Py_ssize_t size = 0;
  const char* bytes = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (bytes == nullptr) throw py::error_already_set();
  return {bytes, static_cast<std::size_t>(size)};
}

std::vector<std::string_view> view_texts(const py::handle& list) {
  std::vector<std::string_view> texts;
  for (const py::handle text : list) texts.push_back(view_utf8(text));
  return texts;
}

py::array_t<Node> rank_in_place(py::array_t<Node, py::array::c_style> codes,
                                const py::list& words) {
  Control control = interruptible();
  return to_array(rank_codes(codes.mutable_data(), codes.size(), view_texts(words), control));
}

py::array_t<double> numbers_of(const py::list& words, char decimal) {
  std::vector<double> values;
  bool grouped = false;
  for (const auto word : view_texts(words)) values.push_back(number_of(word, decimal, grouped));
  return to_array(std::move(values));
}

RowPart to_row_part(const py::handle& part) {
  if (py::isinstance<py::str>(part)) return view_utf8(part);
  if (py::isinstance<py::list>(part)) return view_texts(part);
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
  py::register_exception<ExtraFields>(module, "ExtraFields", PyExc_ValueError);
  py::class_<Dialect>(module, "Dialect").def(py::init<std::string, std::string, char>());
  module.def("first_rows", &first_rows);
  module.def("scan_rows", &scan_rows);
  module.def("read_cells", &read_cells);
  module.def("rank_codes", &rank_in_place, py::arg().noconvert(), py::arg());
  module.def("numbers_of", &numbers_of);
  module.def("is_number", [](std::string_view field) { return std::isfinite(any_number(field)); });
  module.def("format_rows", &spell_rows);
}

}  // namespace sbmkit::bindings
